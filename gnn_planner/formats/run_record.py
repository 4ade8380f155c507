"""Run records: one JSON line a scenario, with one [x, y] a step for each robot."""

import json

from gnn_planner.world.grid import Paths

FORMAT_VERSION = 1


def format_run_record(scenario_name: str, paths: Paths) -> str:
    by_robot = paths.transpose(1, 0, 2)[..., ::-1].tolist()
    record = {"version": FORMAT_VERSION, "scenario": scenario_name, "paths": by_robot}
    return json.dumps(record, separators=(",", ":")) + "\n"
