"""The `goal` command, with a played operator in place of DDS."""

from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import Mock

import pytest

from gnn_planner.cli.operator import goal
from gnn_planner.nodes.reports import Report
from gnn_planner.world.goal import Goal

ACCEPTED = Report(
    name="ada",
    id=0,
    state="accepted",
    cell=(0, 0),
    view=(0.5, 0.5, 0, 9),
    goal=(0, 1),
    goal_position=(1.2, 0.5),
)


@pytest.fixture
def send(monkeypatch):
    def run(*arguments, reports=()):
        operator = Mock(**{"send_goal.return_value": ACCEPTED, "next_report.side_effect": reports})
        monkeypatch.setattr(goal, "operate", lambda contact: nullcontext(operator))
        monkeypatch.setattr(goal, "find_robot", lambda *_: ACCEPTED)
        goal.command.main(["ada", *arguments, "--fleet", "sim_none"], standalone_mode=False)
        return operator.send_goal.call_args.args[1]

    return run


def test_a_goal_has_a_heading_only_if_one_is_given(send):
    assert send("-1.2", "0.5") == Goal(-1.2, 0.5, None)
    assert send("1.2", "0.5", "--yaw", "-1.5") == Goal(1.2, 0.5, -1.5)
    assert send("1", "0", "--cell") == Goal(1.5, 0.5, None)
    assert send("1", "0", "--cell", "--yaw", "0") == Goal(1.5, 0.5, 0.0)


def test_waiting_notices_another_goal_in_the_same_cell(send, capsys):
    arrived = replace(ACCEPTED, state="arrived")
    send("1.2", "0.5", "--wait", reports=[arrived])
    with pytest.raises(SystemExit):
        send("1.2", "0.5", "--wait", reports=[replace(arrived, goal_position=(1.4, 0.5))])
    assert "another goal" in capsys.readouterr().err
