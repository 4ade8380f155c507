"""Two robots shuttle between two rooms. A door shuts half way through, and they find the other one."""

import numpy as np

import gnn_planner as gp

PLAN = """
....#....
.........
....#....
....#....
.........
"""
UPPER_DOOR = (1, 4)


def draw(walls: np.ndarray, cells: np.ndarray) -> str:
    picture = np.where(walls, "#", ".")
    picture[tuple(cells.T)] = ["A", "B"]
    return "\n".join(map("".join, picture))


def main() -> None:
    walls = np.array([[mark == "#" for mark in row] for row in PLAN.split()])
    ends = np.array([[(0, 0), (0, 8)], [(1, 8), (1, 0)]])  # for each robot, the two cells that it serves
    scenario = gp.make_scenario(walls, starts=ends[:, 0], goals=ends[:, 1])
    planner, cells, trips = gp.FleetPlanner(scenario), scenario.starts, [0, 0]
    for step in range(1, 101):
        cells = cells + gp.MOVES[planner.step(cells)]
        for robot in np.flatnonzero((cells == planner.goals).all(axis=1)):
            planner.set_goal(robot, ends[robot, trips[robot] % 2])
            trips[robot] += 1
        if step >= 50 and not walls[UPPER_DOOR] and not (cells == UPPER_DOOR).all(axis=1).any():
            print(f"{draw(walls, cells)}\ntrips when the door shuts: {trips}")
            walls[UPPER_DOOR] = True
            planner.set_walls(walls)
    print(f"{draw(walls, cells)}\ntrips at the end: {trips}")


if __name__ == "__main__":
    main()
