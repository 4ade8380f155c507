"""Where the UAV should look next. Places are (row, column) in cells, with a cell's centre at +0.5."""

import numpy as np
from numpy.typing import NDArray

from gnn_planner.world.grid import UNREACHABLE, Cells, distances_to
from gnn_planner.world.sensing import UNSEEN, WALL

_MAX_WATCHED = 32  # robots whose routes one choice weighs; each costs two searches
_SLACK = 4  # steps by which a route that a robot may take exceeds its shortest
_OWN_SIGHT = 4  # steps within which a robot sees for itself
_ELSEWHERE = 0.1  # the worth of a cell on nobody's route, where a route's cell is worth up to 1
_SETTLE = 3.0  # cells added to every distance, so that a small gain close by does not always win
_STALE = 200  # looks after which a cell is as good as unseen


class Flight:
    """Covers the map, the robots' likely routes first, and then keeps watching those routes."""

    def __init__(self, shape: tuple[int, int], fence: NDArray[np.float64] | None = None) -> None:
        """`fence` is the least place that the UAV may take, then the greatest; shape (2, 2)."""
        self._fence = np.array([(0, 0), shape], float) if fence is None else fence
        self._unwatched = np.full(shape, _STALE, np.int32)  # looks since each cell was last in view
        self._turn = 0

    def note(self, in_view: NDArray[np.bool_]) -> None:
        self._unwatched = np.where(in_view, 0, np.minimum(self._unwatched + 1, _STALE))

    def aim(
        self, place: np.ndarray, footprint: int, known: NDArray[np.uint8], cells: Cells, goals: Cells
    ) -> NDArray[np.float64]:
        """The place with most to see for the flight to it. `footprint` is the side of the square in view."""
        worth = (self._unwatched / _STALE) * (_ELSEWHERE + self._routes(known == WALL, cells, goals))
        rows, tops = self._stations(0, footprint)
        cols, lefts = self._stations(1, footprint)
        sums = np.pad(worth.cumsum(axis=0).cumsum(axis=1), (1, 0))
        bands = sums[tops[1]] - sums[tops[0]]
        gains = bands[:, lefts[1]] - bands[:, lefts[0]]
        distances = np.hypot(rows[:, None] - place[0], cols - place[1])
        row, col = np.unravel_index(np.argmax(gains / (distances + _SETTLE)), gains.shape)
        return np.array([rows[row], cols[col]])

    def _stations(self, axis: int, footprint: int) -> tuple[np.ndarray, np.ndarray]:
        """The places worth taking along one axis, and the first cell in view and the one past the last."""
        side = self._unwatched.shape[axis]
        places = np.arange(side - footprint + 1) + footprint / 2 if side > footprint else np.array([side / 2])
        places = np.unique(np.clip(places, *self._fence[:, axis]))
        first = np.round(places - footprint / 2).astype(int)
        return places, np.clip([first, first + footprint], 0, side)

    def _routes(self, walls: NDArray[np.bool_], cells: Cells, goals: Cells) -> NDArray[np.float64]:
        """How much travelling robots depend on each cell. In a large fleet they take turns."""
        need = np.zeros(walls.shape)
        away = np.flatnonzero((cells != goals).any(axis=1))
        self._turn += _MAX_WATCHED
        for robot in np.roll(away, -self._turn)[:_MAX_WATCHED]:
            ahead = distances_to(walls, cells[robot]).astype(np.int32)
            through = ahead + distances_to(walls, goals[robot])
            likely = (through <= min(through.min() + _SLACK, UNREACHABLE - 1)) & (ahead > _OWN_SIGHT)
            need += likely
        return need
