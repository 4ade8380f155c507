"""What `eval` keeps of each case, and the table that sums the cases up."""

from statistics import mean
from typing import Any, NamedTuple

import numpy as np

from gnn_planner.simulation.evaluation import Outcome, Trial

_LISTED = 10  # cases in trouble, and complaints or contacts of each


class Case(NamedTuple):
    """An outcome without its paths, so that memory does not grow with them."""

    row: dict[str, Any]  # as in the CSV file
    arrivals: np.ndarray
    complaints: tuple[str, ...]
    contacts: tuple[str, ...]


def describe(outcome: Outcome, trial: Trial) -> Case:
    score, tally = outcome.score, outcome.tally
    row: dict[str, Any] = {
        "scenario": outcome.name,
        "model": trial.settings.model,
        "seed": trial.settings.seed,
        "robots": outcome.paths.shape[1],
    }
    if tally:
        row |= {"steps": tally.steps, "goals": tally.goals}
        row |= {"throughput": tally.throughput, "longest_gap": tally.longest_gap}
    else:
        row |= {"solved": int(outcome.solved), "home": score.home}
        row |= {"flowtime": score.cost, "makespan": score.makespan}
    row |= {"collisions": outcome.collisions, "moves": score.moves}
    if trial.faults:
        row |= {"dead": outcome.dead, "cut_off": outcome.cut_off}
    else:
        row["escape_moves"] = outcome.escape_moves
    if trial.expert:
        row["expert_flowtime"] = outcome.expert_cost
    return Case(row, outcome.arrivals, outcome.complaints, outcome.contacts[:_LISTED])


def group_by_team_size(cases: list[Case]) -> dict[int, list[Case]]:
    groups: dict[int, list[Case]] = {}
    for case in sorted(cases, key=lambda case: case.row["robots"]):
        groups.setdefault(case.row["robots"], []).append(case)
    return groups


def both_solved(row: dict[str, Any]) -> bool:
    return row["home"] == row["robots"] and row["expert_flowtime"] is not None


def summarise(cases: list[Case], trial: Trial) -> dict[str, str]:
    """One team size's line of the table. Costs are means a case; the counts of robots are totals."""
    column = {key: [case.row[key] for case in cases] for key in cases[0].row}
    line = {"robots": str(column["robots"][0]), "cases": str(len(cases))}
    if trial.lifelong:
        line["steps"] = str(column["steps"][0])
        line["collisions"] = str(sum(column["collisions"]))
        line["goals"] = f"{mean(column['goals']):.1f}"
        line["throughput"] = f"{mean(column['throughput']):.3f}"
        line["longest gap"] = str(max(column["longest_gap"]))
    else:
        line["solved"] = f"{mean(column['solved']):.1%}"
        line["collisions"] = str(sum(column["collisions"]))
        line |= {key: f"{mean(column[key]):.1f}" for key in ("flowtime", "makespan")}
    line["moves"] = f"{mean(column['moves']):.1f}"
    if trial.faults:
        line |= {key.replace("_", " "): str(sum(column[key])) for key in ("home", "dead", "cut_off")}
    elif trial.settings.escape:
        line["by escape"] = f"{sum(column['escape_moves']) / max(sum(column['moves']), 1):.1%}"
    if trial.expert:
        rows = [case.row for case in cases if both_solved(case.row)]
        ours, best = (sum(row[key] for row in rows) for key in ("flowtime", "expert_flowtime"))
        line["both solved"] = str(len(rows))
        line["flowtime increase"] = f"{(ours - best) / max(best, 1):+.2%}" if rows else "-"
    return line


def list_trouble(cases: list[Case]) -> list[str]:
    """Lines that name the cases with a collision, and those in which a live robot did not get home."""
    collided, lines = [case for case in cases if case.row["collisions"]], []
    for row, _, _, contacts in collided[:_LISTED]:
        lines.append(f"collided: {row['scenario']}: {row['collisions']} collisions")
        lines += [f"  {contact}" for contact in contacts]
    if len(collided) > _LISTED:
        lines.append(f"and {len(collided) - _LISTED} more such cases")
    troubled = [case for case in cases if case.row.get("cut_off") or case.row.get("solved") == 0]
    for row, _, complaints, _ in troubled[:_LISTED]:
        unit = "s" if "cut_off" in row else "steps"
        verdict, end = (
            ("cut off", "") if row["solved"] else ("unsolved", f" at the limit of {row['makespan']} {unit}")
        )
        lines.append(f"{verdict}: {row['scenario']}: {row['home']} of {row['robots']} home{end}")
        lines += [f"  {complaint}" for complaint in complaints[:_LISTED]]
    if len(troubled) > _LISTED:
        lines.append(f"and {len(troubled) - _LISTED} more such cases")
    return lines
