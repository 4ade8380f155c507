"""Where the UAV should look next. Places are (row, column) in cells, with a cell's centre at +0.5."""

import numpy as np
from numpy.typing import NDArray

from gnn_planner.world.grid import UNREACHABLE, Cells, distances_to
from gnn_planner.world.sensing import WALL

_MAX_WATCHED = 32  # robots whose routes one choice weighs; each costs two searches
_MAX_SEARCHED = 2**21  # robots times cells, so that a choice on a large map does not hold up the setpoints
_SLACK = 4  # steps by which a route that a robot may take exceeds its shortest
_OWN_SIGHT = 4  # steps within which a robot sees for itself
_ELSEWHERE = 0.1  # the worth of a cell on nobody's route, where each route through it adds 1
_SETTLE = 3.0  # cells added to every distance, so that a small gain close by does not always win
_STALE = 200  # looks after which an unwatched cell is worth no more for waiting longer
_NEVER = 1000 * _STALE  # for a cell never seen, so that the whole map is covered before any is watched


def fly_towards(place: np.ndarray, target: np.ndarray, reach: float) -> NDArray[np.float64]:
    distance = float(np.linalg.norm(target - place))
    return target if distance <= reach else place + (target - place) * (reach / distance)


class Flight:
    """Covers the map, the robots' likely routes first, and then keeps watching those routes."""

    def __init__(self, shape: tuple[int, int], fence: NDArray[np.float64] | None = None) -> None:
        """`fence` is the least place that the UAV may take, then the greatest; shape (2, 2)."""
        self._fence = np.array([(0, 0), shape], float) if fence is None else fence
        self._unwatched = np.full(shape, _NEVER, np.int32)  # looks since each cell was last in view
        self._turn = 0

    def note(self, in_view: NDArray[np.bool_]) -> None:
        self._unwatched += self._unwatched < _STALE
        self._unwatched[in_view] = 0

    def view_from(self, place: np.ndarray, footprint: int) -> NDArray[np.bool_]:
        (top, bottom), (left, right) = (self._span(axis, place[axis], footprint) for axis in (0, 1))
        in_view = np.zeros(self._unwatched.shape, np.bool_)
        in_view[top:bottom, left:right] = True
        return in_view

    def aim(
        self, place: np.ndarray, footprint: int, known: NDArray[np.uint8], cells: Cells, goals: Cells
    ) -> NDArray[np.float64]:
        """The place with most to see for the flight to it. `footprint` is the side of the square in view."""
        worth = self._unwatched * (_ELSEWHERE + self._routes(known == WALL, cells, goals))
        rows, cols = self._stations(0, footprint), self._stations(1, footprint)
        (tops, bottoms), (lefts, rights) = self._span(0, rows, footprint), self._span(1, cols, footprint)
        sums = np.pad(worth.cumsum(axis=0).cumsum(axis=1), (1, 0))
        bands = sums[bottoms] - sums[tops]
        gains = bands[:, rights] - bands[:, lefts]
        distances = np.hypot(rows[:, None] - place[0], cols - place[1])
        row, col = np.unravel_index(np.argmax(gains / (distances + _SETTLE)), gains.shape)
        return np.array([rows[row], cols[col]])

    def _stations(self, axis: int, footprint: int) -> NDArray[np.float64]:
        """The places worth taking along one axis."""
        side = self._unwatched.shape[axis]
        places = np.arange(side - footprint + 1) + footprint / 2 if side > footprint else np.array([side / 2])
        return np.unique(np.clip(places, *self._fence[:, axis]))

    def _span(self, axis: int, places: np.ndarray, footprint: int) -> np.ndarray:
        """Along one axis, the first cell in view from each place, and the one past the last."""
        first = np.round(places - footprint / 2).astype(int)
        return np.clip([first, first + footprint], 0, self._unwatched.shape[axis])

    def _routes(self, walls: NDArray[np.bool_], cells: Cells, goals: Cells) -> NDArray[np.float64]:
        """How much travelling robots depend on each cell. In a large fleet they take turns."""
        need = np.zeros(walls.shape)
        away = np.flatnonzero((cells != goals).any(axis=1))
        watched = min(max(_MAX_SEARCHED // walls.size, 1), _MAX_WATCHED)
        self._turn += watched
        for robot in np.roll(away, -self._turn)[:watched]:
            ahead = distances_to(walls, cells[robot]).astype(np.int32)
            through = ahead + distances_to(walls, goals[robot])
            likely = (through <= min(through.min() + _SLACK, UNREACHABLE - 1)) & (ahead > _OWN_SIGHT)
            need += likely
        return need
