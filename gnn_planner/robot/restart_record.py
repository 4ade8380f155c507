"""What a robot on wheels must know after a restart, apart from a fleet stop. It is stored as JSON."""

import json
import math
from dataclasses import dataclass
from typing import Any

from gnn_planner.driving.odometry import Bookmark
from gnn_planner.world.frame import Pose

FORMAT_VERSION = 1


@dataclass(frozen=True)
class RestartRecord:
    replaced_goal: tuple[float, ...] | None = None  # the fleet file's, once the robot has taken another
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
            goal, odometry = content["replaced_goal"], content["odometry"]
            bookmark = _bookmark(**odometry) if odometry else None
            return cls(_numbers(goal, 2) if goal else None, bookmark, bool(content["lost"]))
        except (KeyError, TypeError) as error:
            raise ValueError("it is damaged") from error


def _bookmark(start: Any, origin: Any, last: Any, moving: Any) -> Bookmark:
    start, origin, last = (Pose(*_numbers(pose, 3)) for pose in (start, origin, last))
    return Bookmark(start, origin, last, bool(moving))


def _numbers(values: Any, count: int) -> tuple[float, ...]:
    if len(numbers := tuple(map(float, values))) != count or not math.isfinite(sum(numbers)):
        raise ValueError("it is damaged")
    return numbers
