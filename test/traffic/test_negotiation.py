"""Revisions among robots that know of each other only by radio, as on wheels."""

import numpy as np
import pytest

from gnn_planner.planner.model import Model
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.batch.lockstep import run_scenarios
from gnn_planner.traffic.link import Link, Network
from gnn_planner.traffic.negotiation import Opening
from gnn_planner.traffic.packets import DECIDING
from gnn_planner.traffic.step_view import StepView
from gnn_planner.traffic.stepper import Stepper
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.scenario import Scenario
from gnn_planner.world.sensing import sense

# A pack of six, and one robot beside it that does not revise.
STARTS = [*((0, col) for col in range(6)), (2, 2)]
CASE = Scenario("pack", np.zeros((4, 9), bool), STARTS, [(0, 8), *STARTS[1:6], (3, 8)])
LONER = 6
FIXED_ROUNDS = 4


class Company:
    def __init__(self):
        model, self.steppers, self.links = Model.load("default"), [], []
        for robot in range(CASE.robots):
            planner = Planner(model, Settings(), ids=[robot], goals=CASE.goals[:1], maps=CASE.blocked[None])
            self.links.append(Link(Network(), Timing(), planner, model.manifest.digest, 0))
            self.steppers.append(Stepper(robot, planner, self.links[robot]))
            self.steppers[robot].route.begin(STARTS[robot])
            self.begin(robot, 0)

    def begin(self, robot, step):
        cell = self.steppers[robot].route.end
        own = np.array([cell], np.int32)
        view = StepView(sense(CASE.blocked, own, own, 9)[0], cell, 9)
        self.steppers[robot].begin(Opening(step, cell, view), tuple(CASE.goals[robot].tolist()), 0.0)

    def exchange(self, now, is_lost=lambda packet: False):
        """Everybody sends one packet, and then acts on those of the others."""
        pairs = list(zip(self.steppers, self.links, strict=True))
        packets = [link.codec.decode(link.send(one.packet(0, now), now, news=True)) for one, link in pairs]
        for robot, (stepper, link) in enumerate(pairs):
            for packet in packets:
                if packet.sender != robot and not is_lost(packet):
                    link.hear(packet, now)
            stepper.proceed(now, may_move=True)
        return packets


@pytest.mark.parametrize("runs_ahead", [False, True])
def test_a_robot_that_ends_early_sends_no_revision_and_holds_nobody_up(runs_ahead):
    company = Company()
    for _ in range(FIXED_ROUNDS):
        company.exchange(0.0)
    assert [one.current.phase == DECIDING for one in company.steppers] == [True] * 6 + [False]
    for _ in range(20):
        if runs_ahead and company.steppers[LONER].current.is_over:
            company.begin(LONER, 1)
        packet = company.exchange(0.0)[LONER]
        assert packet.step or not packet.records
    assert company.steppers[LONER].step == runs_ahead
    paths = run_scenarios([CASE], Model.load("default"), Settings(), 1)[0].paths
    assert [list(one.route.end) for one in company.steppers] == paths[1].tolist()
    assert all(one.current.is_over for one in company.steppers[:LONER])


def test_revisions_that_never_come_cost_one_short_wait():
    company, wait = Company(), Timing().feature_wait
    for now, deciding in ((0.0, True), (0.9 * wait, True), (wait, False)):
        for _ in range(10):
            company.exchange(now, lambda packet: packet.sender == 3 and packet.published > FIXED_ROUNDS)
        assert all(
            (company.steppers[robot].current.phase == DECIDING) == deciding for robot in (0, 1, 2, 4, 5)
        )
    assert [company.links[robot].counters["late_features"] for robot in (0, 1, 2, 4, 5)] == [1] * 5


def test_repeated_records_of_the_step_before_keep_their_rounds():
    company = Company()
    for _ in range(20):
        company.exchange(0.0, lambda packet: packet.sender == LONER and packet.published == FIXED_ROUNDS)
    assert company.steppers[0].current.round == FIXED_ROUNDS - 1
    company.links[LONER].ask_for_repeats(1.0)
    company.begin(LONER, 1)
    company.exchange(0.0)
    assert company.links[0].peers[LONER].record_steps[: FIXED_ROUNDS + 1] == [1, 0, 0, 0, -1]
