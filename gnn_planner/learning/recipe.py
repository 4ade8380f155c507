"""The YAML file that `train` reads."""

import hashlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from gnn_planner.errors import InputError
from gnn_planner.formats.movingai import read_map
from gnn_planner.formats.plain_yaml import read_yaml
from gnn_planner.formats.sections import parse_section, within
from gnn_planner.planner.manifest import LIMITS, Manifest
from gnn_planner.planner.model import find_model, model_beside
from gnn_planner.world.grid import Blocked
from gnn_planner.world.maps import MAP_GENERATORS
from gnn_planner.world.scenario import check_free_cell

MAX_BLOCKS = 12
_USUAL_CROWD = 0.35


@dataclass(frozen=True, kw_only=True)
class NetworkRecipe:
    kind: Literal["default", "paper"] = "default"
    fov: int = within(9, *LIMITS["fov"])
    r_comm: float = within(5.0, *LIMITS["r_comm"])
    taps: int = within(3, *LIMITS["taps"])  # K
    graph_layers: int = within(1, 1, 2)
    channels: tuple[int, ...] = within((32,), 1, 512)  # one CNN block each
    features: int = within(128, 8, LIMITS["message_bytes"][1])
    message_bytes: int = within(32, 4, LIMITS["message_bytes"][1])  # `paper` sends all its features instead
    neighbours: int = within(8, *LIMITS["neighbours"])
    temperature: float = within(0.0, *LIMITS["temperature"])


@dataclass(frozen=True, kw_only=True)
class CaseRecipe:
    """One part of the mix. A pair is a range to draw from; a single number fixes it."""

    maps: str = "random"  # a generator, or a map file relative to the recipe
    weight: float = within(1.0, 1e-6, 1e6)
    side: tuple[int, int] = within((20, 20), 4, 256)
    obstacles: tuple[float, float] = within((0.1, 0.1), 0, 0.5)
    robots: tuple[int, int] = within((10, 10), 1, 1000)


@dataclass(frozen=True, kw_only=True)
class ExpertRecipe:
    solver: Literal["lacam", "ecbs", "cbs"] = "lacam"
    effort: float = within(1.0, 0.01, 1000)  # scales the work spent on a case


@dataclass(frozen=True, kw_only=True)
class RelabelRecipe:
    rollouts: int = within(0, 0, 10**6)  # after each round but the last
    pick: Literal["losses", "failures"] = "losses"
    share: float = within(0.4, 0, 1)  # of the episodes trained on


@dataclass(frozen=True, kw_only=True)
class Recipe:
    seed: int = within(0, 0, 2**31 - 1)
    start_from: str = ""  # a model to fine-tune, which also fixes `network`
    network: NetworkRecipe = NetworkRecipe()
    mix: tuple[CaseRecipe, ...] = (CaseRecipe(),)
    max_crowd: float = within(
        _USUAL_CROWD, 0.01, 1
    )  # the share of a case's connected cells that robots may fill
    expert: ExpertRecipe = ExpertRecipe()
    relabel: RelabelRecipe = RelabelRecipe()
    rounds: int = within(4, 1, 10**4)
    cases: int = within(500, 1, 10**6)  # labelled before each round
    samples: int = within(500_000, 100, 10**10)  # trained on in each round
    batch: int = within(1024, 16, 10**6)
    optimiser: Literal["muon", "adam"] = "muon"
    learning_rate: float = within(0.004, 1e-8, 1)
    weight_decay: float = within(0.01, 0, 1)
    bad_radio: float = within(0.0, 0, 1)  # the share of episodes with stale and missing neighbours
    validation_cases: int = within(100, 1, 10**5)

    def as_dict(self) -> dict[str, Any]:
        """It has `max_crowd` only if that is set, so that releases without the key can read it."""
        content = asdict(self)
        if self.max_crowd == _USUAL_CROWD:
            del content["max_crowd"]
        return content


def read_recipe(path: Path) -> Recipe:
    content = read_yaml(path)
    recipe = parse_section(Recipe, content, path)
    if recipe.network.fov % 2 == 0:
        raise InputError(path, "network.fov must be odd")
    if len(recipe.network.channels) > MAX_BLOCKS:
        raise InputError(path, f"network.channels lists more than the limit of {MAX_BLOCKS} blocks")
    read_maps(recipe, path)
    if recipe.start_from:
        if "network" in content:
            raise InputError(path, "start_from fixes the network; remove the network section")
        folder = starting_model(recipe, path.parent)
        network = Manifest.read(folder).recipe.get("network")
        recipe = replace(recipe, network=parse_section(NetworkRecipe, network, folder, "network."))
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
