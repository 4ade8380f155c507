"""The settings that every robot in a fleet shares."""

from dataclasses import dataclass
from numbers import Integral

from gnn_planner.errors import InputError, check_choice
from gnn_planner.planner.manifest import LIMITS, Manifest

SHIELDS = ("pibt", "simple")
MIN_R_COMM, MAX_R_COMM = LIMITS["r_comm"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    model: str = "default"  # a shipped model's name, or a model folder
    seed: int = 0
    r_comm: float | None = None  # cells; None takes the model's own
    prior_map: bool = True
    escape: bool = True
    shield: str = "pibt"
    delayed_hops: bool = False  # one feature exchange a step; deeper hops use the last step's features

    def __post_init__(self) -> None:
        check_choice("shield", self.shield, SHIELDS)
        if self.r_comm is not None and not MIN_R_COMM <= self.r_comm <= MAX_R_COMM:
            raise InputError("r_comm", f"{self.r_comm} is outside {MIN_R_COMM:g} to {MAX_R_COMM:g} cells")
        if not (isinstance(self.seed, Integral) and 0 <= self.seed < 2**31):
            raise InputError("seed", f"{self.seed!r} is not a whole number from 0 to {2**31 - 1}")

    def radio_range(self, manifest: Manifest) -> float:
        return float(self.r_comm or manifest.r_comm)
