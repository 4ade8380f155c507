"""The YAML file that `train` reads."""

import hashlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from gnn_planner.errors import InputError
from gnn_planner.formats.movingai import read_map
from gnn_planner.formats.plain_yaml import read_yaml
from gnn_planner.planner.manifest import (
    MAX_MESSAGE_BYTES,
    Fov,
    Manifest,
    Neighbours,
    RadioRange,
    Taps,
    Temperature,
)
from gnn_planner.planner.model import find_model, model_beside
from gnn_planner.planner.settings import Seed
from gnn_planner.schema import parse, schema
from gnn_planner.value_rules import Share, listed, one_of, require, whole, within
from gnn_planner.world.grid import Blocked
from gnn_planner.world.maps import MAP_GENERATORS
from gnn_planner.world.scenario import check_free_cell

MAX_BLOCKS = 12
_NONE = (0.0, 0.0)
_Bound = TypeVar("_Bound")
# To draw from. A single number fixes it.
_Range = Annotated[
    tuple[_Bound, _Bound],
    lambda ends, convert: convert((ends[0], ends[-1])),
    listed("one number or [low, high]", [1, 2]),
    require(lambda ends: ends[0] <= ends[1], "is not [low, high]"),
]


@schema
class NetworkRecipe:
    kind: Annotated[str, one_of("default", "paper")] = "default"
    fov: Fov = 9
    r_comm: RadioRange = 5.0
    taps: Taps = 3
    graph_layers: Annotated[int, whole(1, 2)] = 1
    channels: Annotated[
        tuple[Annotated[int, whole(1, 512)], ...],
        listed(f"one number a CNN block, up to the limit of {MAX_BLOCKS} blocks", range(1, MAX_BLOCKS + 1)),
    ] = (32,)
    features: Annotated[int, whole(8, MAX_MESSAGE_BYTES)] = 128
    message_bytes: Annotated[int, whole(4, MAX_MESSAGE_BYTES)] = 32  # `paper` sends all its features instead
    neighbours: Neighbours = 8
    temperature: Temperature = 0.0


@schema
class CaseRecipe:
    """One part of the mix."""

    maps: str = "random"  # a generator, or a map file relative to the recipe
    weight: Annotated[float, within(1e-6, 1e6)] = 1.0
    side: _Range[Annotated[int, whole(4, 256)]] = (20, 20)
    obstacles: _Range[Annotated[float, within(0, 0.5)]] = (0.1, 0.1)
    robots: _Range[Annotated[int, whole(1, 1000)]] = (10, 10)
    # Shares of the pairs of free neighbours
    thin_walls: _Range[Annotated[float, within(0, 0.5)]] = _NONE
    one_way: _Range[Annotated[float, within(0, 0.5)]] = _NONE
    mend: bool = False  # whether the expert starts from the policy's own paths
    lifelong_steps: Annotated[int, whole(0, 10**4)] = 0  # with none, each robot has one goal


@schema
class ExpertRecipe:
    solver: Annotated[str, one_of("lacam", "ecbs", "cbs")] = "lacam"
    effort: Annotated[float, within(0.01, 1000)] = 1.0  # scales the work spent on a case


@schema
class RelabelRecipe:
    rollouts: Annotated[int, whole(0, 10**6)] = 0  # after each round but the last
    pick: Annotated[str, one_of("losses", "failures")] = "losses"
    share: Share = 0.4  # of the episodes trained on


@schema
class Recipe:
    seed: Seed = 0
    start_from: str = ""  # a model to fine-tune, which also fixes `network`
    network: NetworkRecipe = NetworkRecipe()
    mix: Annotated[tuple[CaseRecipe, ...], listed("a list of cases", range(1, 10**6))] = (CaseRecipe(),)
    max_crowd: Annotated[float, within(0.01, 1)] = 0.35  # of a case's connected cells
    expert: ExpertRecipe = ExpertRecipe()
    relabel: RelabelRecipe = RelabelRecipe()
    rounds: Annotated[int, whole(1, 10**4)] = 4
    cases: Annotated[int, whole(1, 10**6)] = 500  # labelled before each round
    samples: Annotated[int, whole(100, 10**10)] = 500_000  # trained on in each round
    batch: Annotated[int, whole(16, 10**6)] = 1024
    optimiser: Annotated[str, one_of("muon", "adam")] = "muon"
    learning_rate: Annotated[float, within(1e-8, 1)] = 0.004
    weight_decay: Share = 0.01
    bad_radio: Share = 0.0  # of episodes, which have stale and missing neighbours
    occlusion: Share = 0.0  # of episodes, in which robots have no map and cannot see through walls
    validation_cases: Annotated[int, whole(1, 10**5)] = 100

    def as_dict(self) -> dict[str, Any]:
        """It has the later keys only if they are set, so that releases without them can read it."""
        content = asdict(self)
        for key in ("max_crowd", "occlusion"):
            if content[key] == getattr(Recipe(), key):
                del content[key]
        for part in content["mix"]:
            for key in ("thin_walls", "one_way", "mend", "lifelong_steps"):
                if part[key] == getattr(CaseRecipe(), key):
                    del part[key]
        return content


def read_recipe(path: Path) -> Recipe:
    content = read_yaml(path)
    recipe = parse(Recipe, content, path)
    read_maps(recipe, path)
    if recipe.start_from:
        if "network" in content:
            raise InputError(path, "start_from fixes the network; remove the network section")
        folder = starting_model(recipe, path.parent)
        network = Manifest.read(folder).recipe.get("network")
        recipe = replace(recipe, network=parse(NetworkRecipe, network, folder, "network"))
    return recipe


def read_maps(recipe: Recipe, path: Path) -> dict[str, Blocked]:
    """The map files of the recipe at `path`, by the names that it gives them."""
    maps = {}
    for name in sorted({part.maps for part in recipe.mix} - set(MAP_GENERATORS)):
        if not Path(name).suffix:
            raise InputError(
                path, f"mix.maps is {name!r}: name a .map file or one of {', '.join(MAP_GENERATORS)}"
            )
        maps[name] = read_map(path.parent / name)
        check_free_cell(path.parent / name, maps[name])
    return maps


def digest_inputs(recipe: Recipe, recipe_folder: Path, maps: dict[str, Blocked]) -> dict[str, str]:
    """A digest of each file that the recipe names. Only a map's cells count, not how it is typed."""
    digests = {
        f"the map {name}": hashlib.sha256(str(blocked.shape).encode() + blocked.tobytes()).hexdigest()
        for name, blocked in maps.items()
    }
    if recipe.start_from:
        digests[f"the model {recipe.start_from}"] = Manifest.read(
            starting_model(recipe, recipe_folder)
        ).digest
    return digests


def starting_model(recipe: Recipe, recipe_folder: Path) -> Path:
    return find_model(model_beside(recipe.start_from, recipe_folder))
