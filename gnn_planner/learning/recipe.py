"""The YAML file that `train` reads."""

import difflib
import typing
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, Literal

from gnn_planner.errors import InputError
from gnn_planner.formats.movingai import read_map
from gnn_planner.formats.text import read_yaml
from gnn_planner.policy.manifest import LIMITS, Manifest
from gnn_planner.policy.model import find_model
from gnn_planner.resources import share_path
from gnn_planner.world.maps import MAP_GENERATORS

MAX_BLOCKS = 12


def _within(default: Any, low: float, high: float) -> Any:
    return field(default=default, metadata={"limits": (low, high)})


@dataclass(frozen=True, kw_only=True)
class NetworkRecipe:
    kind: Literal["default", "paper"] = "default"
    fov: int = _within(9, *LIMITS["fov"])
    r_comm: float = _within(5.0, *LIMITS["r_comm"])
    taps: int = _within(3, *LIMITS["taps"])  # K
    graph_layers: int = _within(1, 1, 2)
    channels: tuple[int, ...] = _within((32,), 1, 512)  # one CNN block each
    features: int = _within(128, 8, LIMITS["message_bytes"][1])
    message_bytes: int = _within(32, 4, LIMITS["message_bytes"][1])  # `paper` sends all its features instead
    neighbours: int = _within(8, *LIMITS["neighbours"])
    temperature: float = _within(0.0, *LIMITS["temperature"])


@dataclass(frozen=True, kw_only=True)
class CaseRecipe:
    """One part of the mix. A pair is a range to draw from; a single number fixes it."""

    maps: str = "random"  # a generator, or a map file relative to the recipe
    weight: float = _within(1.0, 1e-6, 1e6)
    side: tuple[int, int] = _within((20, 20), 4, 256)
    obstacles: tuple[float, float] = _within((0.1, 0.1), 0, 0.5)
    robots: tuple[int, int] = _within((10, 10), 1, 1000)


@dataclass(frozen=True, kw_only=True)
class ExpertRecipe:
    solver: Literal["lacam", "ecbs", "cbs"] = "lacam"
    effort: float = _within(1.0, 0.01, 1000)  # scales the work spent on a case


@dataclass(frozen=True, kw_only=True)
class RelabelRecipe:
    rollouts: int = _within(0, 0, 10**6)  # after each round but the last
    pick: Literal["losses", "failures"] = "losses"
    share: float = _within(0.4, 0, 1)  # of the episodes trained on


@dataclass(frozen=True, kw_only=True)
class Recipe:
    seed: int = _within(0, 0, 2**31 - 1)
    start_from: str = ""  # a model to fine-tune, which also fixes `network`
    network: NetworkRecipe = NetworkRecipe()
    mix: tuple[CaseRecipe, ...] = (CaseRecipe(),)
    expert: ExpertRecipe = ExpertRecipe()
    relabel: RelabelRecipe = RelabelRecipe()
    rounds: int = _within(4, 1, 10**4)
    cases: int = _within(500, 1, 10**6)  # labelled before each round
    samples: int = _within(500_000, 100, 10**10)  # trained on in each round
    batch: int = _within(1024, 16, 10**6)
    optimiser: Literal["muon", "adam"] = "muon"
    learning_rate: float = _within(0.004, 1e-8, 1)
    weight_decay: float = _within(0.01, 0, 1)
    bad_radio: float = _within(0.0, 0, 1)  # the share of episodes with stale and missing neighbours
    validation_cases: int = _within(100, 1, 10**5)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def read_recipe(path: Path) -> Recipe:
    content = read_yaml(path)
    recipe = parse_section(Recipe, content, path)
    if recipe.network.fov % 2 == 0:
        raise InputError(path, "network.fov must be odd")
    if len(recipe.network.channels) > MAX_BLOCKS:
        raise InputError(path, f"network.channels lists more than the limit of {MAX_BLOCKS} blocks")
    for name in sorted({part.maps for part in recipe.mix} - set(MAP_GENERATORS)):
        if not Path(name).suffix:
            raise InputError(
                path, f"mix.maps is {name!r}: name a .map file or one of {', '.join(MAP_GENERATORS)}"
            )
        if read_map(path.parent / name).all():
            raise InputError(path.parent / name, "the map has no free cell")
    if recipe.start_from:
        if "network" in map(str.lower, content):
            raise InputError(path, "start_from fixes the network; remove the network section")
        folder = starting_model(recipe, path.parent)
        network = Manifest.read(folder).recipe.get("network")
        recipe = replace(recipe, network=parse_section(NetworkRecipe, network, folder, "network."))
    return recipe


def starting_model(recipe: Recipe, recipe_folder: Path) -> Path:
    """As with `--model`, a shipped model's name wins. A folder is relative to the recipe."""
    shipped = recipe.start_from in (folder.name for folder in share_path("models").iterdir())
    return find_model(recipe.start_from if shipped else recipe_folder.absolute() / recipe.start_from)


def parse_section(section: Any, content: Any, source: Path, prefix: str = "") -> Any:
    if not isinstance(content, dict):
        raise InputError(source, f"{prefix.rstrip('.')} must hold keys and values")
    known = {entry.name: entry for entry in fields(section)}
    values = {}
    for key, value in content.items():
        if (entry := known.get(str(key).lower())) is None:
            guesses = difflib.get_close_matches(str(key).lower(), known, n=1)
            hint = f"did you mean {guesses[0]}?" if guesses else f"the keys are {', '.join(known)}"
            raise InputError(source, f"unknown key {prefix}{key}; {hint}")
        if entry.name in values:
            raise InputError(source, f"{prefix}{entry.name} is given twice")
        values[entry.name] = _parse(
            entry.type, value, entry.metadata.get("limits"), source, prefix + entry.name
        )
    return section(**values)


def _parse(kind: Any, value: Any, limits: Any, source: Path, key: str) -> Any:
    options = typing.get_args(kind)
    if is_dataclass(kind):
        return parse_section(kind, value, source, f"{key}.")
    if typing.get_origin(kind) is tuple:
        items = value if isinstance(value, list) and value else [value]
        parsed = tuple(_parse(options[0], item, limits, source, key) for item in items)
        if options[1] is not Ellipsis and (len(parsed) > 2 or parsed[0] > parsed[-1]):
            raise InputError(source, f"{key} must be one number or [low, high]")
        return parsed if options[1] is Ellipsis else (parsed[0], parsed[-1])
    if options:
        if str(value).lower() not in options:
            raise InputError(source, f"{key} is {value!r}, but must be one of {', '.join(options)}")
        return value.lower()
    if kind is str:
        if not isinstance(value, str | int) or not str(value).isprintable():
            raise InputError(source, f"{key} is {value!r}, but must be one name")
        return str(value)
    try:
        number = float(str(value))  # YAML reads 1e-3 as text
    except ValueError:
        number = float("nan")
    if not limits[0] <= number <= limits[1] or (kind is int and number % 1):
        what = "a whole number" if kind is int else "a number"
        raise InputError(
            source, f"{key} is {value!r}, but must be {what} from {limits[0]:,} to {limits[1]:,}"
        )
    return kind(number)
