import pickle
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest

from gnn_planner import Gridding, InputError, Settings
from gnn_planner.schema import dump, inline, parse, schema
from gnn_planner.value_rules import Pair, Positive, one_of


@schema
class Wheel:
    size: Positive = 1.0
    tyre: Annotated[str, one_of("Soft", "Hard")] = "Soft"


@schema
class Cart:
    name: str
    place: Pair | None = None
    parked: bool = False
    wheel: Wheel = inline(Wheel)
    spares: tuple[Wheel, ...] = ()


def test_loosely_typed_values_are_taken_and_dump_reads_back():
    cart = parse(Cart, {"name": "a", "place": ["1", 2], "parked": "Yes", "tyre": "HARD", "spares": [None]})
    assert cart == Cart(name="a", place=(1.0, 2.0), parked=True, wheel=Wheel(tyre="Hard"), spares=(Wheel(),))
    assert dump(cart)["tyre"] == "Hard" and parse(Cart, dump(cart)) == cart


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"size": True}, "cart.size is True, but must be a number"),
        ({"size": float("inf")}, "cart.size: inf is not finite"),
        ({"wheel": {}}, "unknown key cart.wheel"),
        ({"spares": [{}, {"sise": 1}]}, "unknown key cart.spares[1].sise; did you mean size?"),
        ({"spares": [3]}, "cart.spares[0] must hold keys and values"),
        ({"place": [1, None]}, "cart.place[1] is empty, but must be a number"),
    ],
)
def test_a_fault_names_the_file_and_the_key(content, message):
    with pytest.raises(InputError) as raised:
        parse(Cart, {"name": "a"} | content, "carts.yaml", "cart")
    assert str(raised.value).startswith(f"carts.yaml: {message}")


def test_a_path_may_hold_any_space():
    assert Settings(model="a\u3000b\xa0c\td").model == "a\u3000b\xa0c\td"


def test_the_apis_settings_take_what_programs_pass_and_are_checked_when_replaced():
    settings = Settings(model=Path("runs/mine"), seed=np.int64(3), r_comm=np.float32(4))
    assert dump(settings).items() >= {"model": "runs/mine", "seed": 3, "r_comm": 4}.items()
    assert pickle.loads(pickle.dumps(settings)) == settings
    assert Gridding(0.5, 0.1, np.zeros(2)) == Gridding(offset=[0, 0], radius=0.1, cell_size=0.5)
    with pytest.raises(InputError) as raised:
        replace(settings, shield="wall")
    assert (raised.value.source, raised.value.cause) == (
        "shield",
        "it is 'wall', but must be one of pibt, simple",
    )
