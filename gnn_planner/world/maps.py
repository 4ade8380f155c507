"""Seeded map generators. Each takes a size, a target share of blocked cells and a random generator."""

from collections.abc import Callable

import numpy as np

from gnn_planner.world.grid import MOVES, Blocked


def random_map(height: int, width: int, density: float, rng: np.random.Generator) -> Blocked:
    blocked = np.zeros((height, width), np.bool_)
    blocked.flat[rng.choice(blocked.size, round(density * blocked.size), replace=False)] = True
    return blocked


def maze_map(height: int, width: int, density: float, rng: np.random.Generator) -> Blocked:
    """Walls grown between posts on the odd cells. They never close a loop, so corridors stay connected."""
    blocked = np.zeros((height, width), np.bool_)
    posts = [(row, col) for row in range(1, height, 2) for col in range(1, width, 2)]
    straightness, longest = rng.uniform(0.4, 0.9), rng.integers(3, 10)
    for row, col in rng.permutation(posts).tolist():
        if blocked.mean() >= density:
            break
        blocked[row, col] = True
        heading = rng.integers(1, 5)
        for _ in range(longest):
            if rng.random() > straightness:
                heading = rng.integers(1, 5)
            d_row, d_col = MOVES[heading].tolist()
            r, c = row + 2 * d_row, col + 2 * d_col
            if 0 <= r < height and 0 <= c < width and not blocked[r, c]:
                blocked[row + d_row, col + d_col] = blocked[r, c] = True
                row, col = r, c
    return blocked


def corridor_map(height: int, width: int, density: float, rng: np.random.Generator) -> Blocked:
    """A maze with few loops, so that its corridors are long. Denser maps have narrower ones."""
    pitch = int(np.clip(round(1 / max(density, 0.01)), 2, 6))
    blocked = np.zeros((height, width), np.bool_)
    blocked[pitch - 1 :: pitch] = blocked[:, pitch - 1 :: pitch] = True
    unvisited = {(row, col) for row in range(0, height, pitch) for col in range(0, width, pitch)} - {(0, 0)}
    loops, trail = rng.uniform(0, 0.05), [(0, 0)]
    while trail:  # depth first, from one room's top left cell to the next
        row, col = trail[-1]
        for r, c in ((row, col) + pitch * rng.permutation(MOVES[1:])).tolist():
            is_new = (r, c) in unvisited
            if is_new or (0 <= r < height and 0 <= c < width and rng.random() < loops):
                blocked[min(row, r) : max(row, r) + pitch - 1, min(col, c) : max(col, c) + pitch - 1] = False
            if is_new:
                unvisited.remove((r, c))
                trail.append((r, c))
                break
        else:
            trail.pop()
    return blocked


def office_map(height: int, width: int, density: float, rng: np.random.Generator) -> Blocked:
    """Rooms with fewer doors, so that much of the traffic has to share some of them."""
    return room_map(height, width, density, rng, doors=rng.uniform(0.65, 0.85))


def room_map(
    height: int, width: int, density: float, rng: np.random.Generator, doors: float = 0.9
) -> Blocked:
    """Square rooms, with one-cell `doors` in that share of the walls. Denser maps have smaller rooms."""
    pitch = int(np.clip(round(1.7 / max(density, 0.01)), 4, 16))
    blocked = np.zeros((height, width), np.bool_)
    blocked[pitch - 1 :: pitch] = blocked[:, pitch - 1 :: pitch] = True
    for view in (blocked, blocked.T):
        for wall in view[pitch - 1 :: pitch]:
            for first in range(0, len(wall), pitch):
                if rng.random() < doors:
                    wall[rng.integers(first, min(first + pitch - 1, len(wall)))] = False
    return blocked


def shelf_map(height: int, width: int, density: float, rng: np.random.Generator) -> Blocked:
    """Rows of shelves with cross aisles and an open margin. Denser maps have narrower aisles."""
    depth, length, gap, margin = rng.integers((1, 3, 1, 1), (3, 12, 3, 5))
    aisle = int(np.clip(round(depth * (0.65 / max(density, 0.01) - 1)), 1, 4))
    rows = np.arange(height - 2) % (depth + aisle) < depth
    cols = np.arange(max(width - 2 * margin, 0)) % (length + gap) < length
    blocked = np.zeros((height, width), np.bool_)
    blocked[1 : 1 + len(rows), margin : margin + len(cols)] = np.outer(rows, cols)
    return blocked


def aisle_map(height: int, width: int, density: float, rng: np.random.Generator) -> Blocked:
    """Long shelves between one-cell aisles, with open floor at both ends. Denser maps have less of that."""
    depth, length = rng.integers((1, 5), (4, 15))
    shelved = depth / (depth + 1) * length / (length + 1)
    margin = max(round(width * (1 - density / shelved) / 2), 1)
    rows, cols = np.arange(height) % (depth + 1) > 0, np.arange(width - 2 * margin) % (length + 1) < length
    blocked = np.zeros((height, width), np.bool_)
    blocked[:-1, margin : margin + len(cols)] = np.outer(rows[:-1], cols)
    return blocked


def block_map(height: int, width: int, density: float, rng: np.random.Generator) -> Blocked:
    """Buildings: rectangles at any angle, which may overlap."""
    rows, cols = np.mgrid[:height, :width]
    blocked = np.zeros((height, width), np.bool_)
    while blocked.mean() < density:
        angle = rng.uniform(0, np.pi)
        y, x = rows - rng.uniform(0, height), cols - rng.uniform(0, width)
        along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        blocked |= (abs(along) < rng.uniform(1, 7)) & (abs(across) < rng.uniform(1, 4))
    return blocked


MAP_GENERATORS: dict[str, Callable[[int, int, float, np.random.Generator], Blocked]] = {
    "random": random_map,
    "maze": maze_map,
    "rooms": room_map,
    "shelves": shelf_map,
    "blocks": block_map,
    "corridors": corridor_map,
    "offices": office_map,
    "aisles": aisle_map,
}
