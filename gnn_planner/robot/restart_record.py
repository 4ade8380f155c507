"""What a robot on wheels must know after a restart, apart from a fleet stop. It is stored as JSON."""

import json

from gnn_planner.driving.odometry import Bookmark
from gnn_planner.schema import schema
from gnn_planner.value_rules import Pair

FORMAT_VERSION = 1


@schema
class RestartRecord:
    replaced_goal: Pair | None = None  # where the fleet file's lies, once the robot has taken another
    odometry: Bookmark | None = None
    lost: bool = False  # it waits to be told where it is

    def encode(self) -> str:
        odometry = self.odometry and self.odometry._asdict()
        return json.dumps({"version": FORMAT_VERSION, **vars(self), "odometry": odometry})

    @classmethod
    def decode(cls, text: str) -> "RestartRecord":
        """Raises ValueError for a damaged one."""
        try:
            content = json.loads(text)
            if content["version"] != FORMAT_VERSION:
                raise ValueError(f"it is not in format {FORMAT_VERSION}")
            odometry = content["odometry"] and Bookmark(**content["odometry"])
            return cls(replaced_goal=content["replaced_goal"], odometry=odometry, lost=content["lost"])
        except (KeyError, TypeError) as error:
            raise ValueError("it is damaged") from error
