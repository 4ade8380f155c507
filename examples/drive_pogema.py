"""Drives a POGEMA environment, and prints its metrics beside this package's as one JSON object.

    python examples/drive_pogema.py [--robots N] [--seed S] [--steps T] [--lifelong]

POGEMA needs NumPy 1.26 and Python 3.12 or older; docs/api.md says how to install it apart.
"""

import argparse
import json

import numpy as np
from pogema import GridConfig, pogema_v0

import gnn_planner as gp


def drive(config: GridConfig) -> dict[str, dict[str, float]]:
    env = pogema_v0(config)
    env.reset()
    # POGEMA's "xy" is (row, column), as here. It numbers its moves in another order.
    grid, actions = env.unwrapped, np.array([config.MOVES.index(move) for move in gp.MOVES.tolist()])
    scenario = gp.make_scenario(
        grid.get_obstacles(ignore_borders=True),
        grid.get_agents_xy(ignore_borders=True),
        grid.get_targets_xy(ignore_borders=True),
    )
    planner = gp.FleetPlanner(scenario)
    frames, reached, over = [scenario.starts], 0, False
    while not over:
        moves = planner.step(frames[-1])
        *_, terminated, truncated, infos = env.step(actions[moves].tolist())
        over = all(terminated) or all(truncated)
        cells = np.array(grid.get_agents_xy(ignore_borders=True))
        if (cells != frames[-1] + gp.MOVES[moves]).any():
            raise RuntimeError("POGEMA refused a move")
        frames.append(cells)
        reached += int((cells == planner.goals).all(axis=1).sum())
        for robot, goal in enumerate(grid.get_targets_xy(ignore_borders=True)):
            planner.set_goal(robot, goal)

    if config.on_target == "restart":
        ours = {"avg_throughput": reached / config.max_episode_steps}
    else:
        score = gp.score_paths(np.array(frames), scenario.goals)
        ours = {"CSR": float(score.solved), "ISR": score.home / scenario.robots}
        ours |= {"SoC": score.cost, "makespan": score.makespan}
    return {"pogema": {name: infos[0]["metrics"][name] for name in ours}, "gnn_planner": ours}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=32)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=128)
    parser.add_argument("--lifelong", action="store_true")
    options = parser.parse_args()
    config = GridConfig(
        size=20,
        density=0.2,
        num_agents=options.robots,
        seed=options.seed,
        max_episode_steps=options.steps,
        on_target="restart" if options.lifelong else "nothing",
        collision_system="soft",  # the standard rules, under which one robot may follow another
    )
    print(json.dumps(drive(config)))


if __name__ == "__main__":
    main()
