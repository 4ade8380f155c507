"""Reservations rest on a robot's keeping to the floor that it holds."""

import pytest

from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.floor.simulation import Simulation
from gnn_planner.simulation.floor.suites import draw_setup
from gnn_planner.traffic.strips import gap_at


@pytest.mark.parametrize(("suite", "seed"), [("blind", 11), ("blind", 17), ("busy", 61), ("busy", 43)])
def test_each_true_body_stays_inside_what_its_packets_claim(suite, seed):
    setup = draw_setup(suite, seed)
    fleet, held, overhangs = Simulation(setup, Model.load("default"), Settings()), {}, []
    for index, robot in enumerate(fleet.robots):

        def poll(now, index=index, robot=robot, poll=robot.poll):
            output = poll(now)
            if output.packet and (claim := robot.link.codec.decode(output.packet).claim):
                held[index] = [strip for strip in (claim.held, claim.wanted) if strip]
            return output

        robot.poll = poll

    def measure():
        for index, strips in held.items():
            x, y, _ = setup.scenario.frame.origin.locate(fleet.floor.pose(index))
            overhangs.append(min(gap_at(strip.capsules, x, y) for strip in strips) + setup.radii[index])

    fleet.run(15, measure)
    assert fleet.floor.motors.travelled.sum() > 5
    assert max(overhangs) <= 0
