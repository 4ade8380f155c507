"""The settings that every robot in a fleet shares."""

from typing import Annotated

from gnn_planner.planner.manifest import Manifest, RadioRange
from gnn_planner.schema import option, schema
from gnn_planner.value_rules import one_of, whole

Seed = Annotated[int, whole(0, 2**31 - 1)]


@schema
class Settings:
    model: str = option("default", "A shipped model or a model folder.", "NAME|DIR")
    seed: Seed = option(0, "Breaks ties, and draws starts and goals on a bare map.")
    r_comm: RadioRange | None = option(None, "Radio range in cells. By default, the model's.")
    prior_map: bool = option(True, "Whether robots know the map in advance.", flag="map")
    escape: bool = option(True, "Whether stuck robots plan a way out together.")
    guidance: bool = option(True, "Whether robots in a crowd prefer lanes that keep opposite flows apart.")
    shield: Annotated[str, one_of("pibt", "simple")] = option(
        "pibt", "How rankings become moves.", "pibt|simple"
    )
    delayed_hops: bool = option(False, "Exchange features once a step, not once a hop.")

    def radio_range(self, manifest: Manifest) -> float:
        return float(self.r_comm or manifest.r_comm)
