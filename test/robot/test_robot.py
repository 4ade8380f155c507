import math
import random

import numpy as np
import pytest

from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.robot import Robot
from gnn_planner.simulation.floor.bodies import Floor
from gnn_planner.traffic.claims import SIDES, Grant, Request, beside
from gnn_planner.traffic.detour import Detour
from gnn_planner.traffic.link import Network
from gnn_planner.traffic.packets import MAX_STEP, Packet
from gnn_planner.traffic.signals import Observation
from gnn_planner.world.sensing import UNSEEN


class Fleet:
    """Bodies on a map of '#' and '.', with a perfect radio. A body with no goal is a dead robot."""

    def __init__(self, rows, starts, goals, *, ids=None, model="greedy", networks=None):
        blocked = np.array([[char == "#" for char in row] for row in rows])
        self.floor = Floor(blocked, np.array(starts, np.int32), [1.0] * len(starts), [0.05] * len(starts))
        self.now, self.blind = 0.0, False
        ids, networks = ids or range(len(goals)), networks or [None] * len(goals)
        self.robots = [
            Robot(
                Model.load(model), Settings(), ids[index], goal, blocked, boot=index, network=networks[index]
            )
            for index, goal in enumerate(goals)
        ]

    def run(self, seconds):
        for _ in range(round(seconds / 0.1)):
            self.now += 0.1
            for index, robot in enumerate(self.robots):
                if self.floor.bodies[index].arrives_at <= self.now:
                    self.floor.arrive(index, self.now)
                if not self.blind:
                    robot.observe(self.floor.observe(index, self.now, robot.scan_reach), self.now)
                data, _, move = robot.poll(self.now)
                if move:
                    assert self.now < move.expires <= self.now + 0.1
                    self.floor.command(index, move.target, self.now)
                for listener in self.robots if data else ():
                    listener.receive(data, self.now)
        assert self.floor.collisions == 0
        return [robot.status.state for robot in self.robots]


OPEN = ["." * 7] * 5


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("start", [(2, 0), (2, 6)])
def test_a_goal_on_any_side_of_a_dead_robot_is_reached(start, side):
    assert Fleet(OPEN, [start, (2, 3)], [beside((2, 3), side)]).run(20) == ["arrived"]


def test_a_robot_goes_the_long_way_round_a_dead_one():
    rows = [".........", ".#######.", "........."]
    assert Fleet(rows, [(0, 1), (0, 4)], [(0, 7)]).run(30) == ["arrived"]


def test_a_robot_names_what_blocks_it_and_goes_on_when_that_is_gone():
    fleet = Fleet(["......."], [(0, 0), (0, 3)], [(0, 6)])
    assert fleet.run(10) == ["stuck"]
    assert "(x=3, y=0)" in fleet.robots[0].status.reason
    fleet.floor.lift(1, fleet.now)
    assert fleet.run(10) == ["arrived"]


def test_a_silent_robot_that_is_out_of_sight_is_looked_for_again():
    detour = Detour(np.zeros((1, 7), bool), prior_map=True, silence=0.0)
    seen = Observation(0.0, (0, 0), np.full((11, 11), UNSEEN, np.uint8))
    detour.silent.add((0, 3))
    waypoints = []
    for _ in range(25):
        detour.survey(seen, (), (), 0.0)
        waypoints.append(detour.steer((0, 0), (0, 6))[0])
    assert (waypoints[0], waypoints[-1]) == ((0, 0), (0, 6))


def test_robots_with_one_id_report_it_and_hold_still():
    fleet = Fleet(OPEN, [(0, 0), (4, 0), (2, 0)], [(0, 6), (4, 6), (2, 6)], ids=[7, 7, 8])
    assert fleet.run(15) == ["duplicate", "duplicate", "arrived"]
    assert fleet.robots[0].counters["moves"] + fleet.robots[1].counters["moves"] <= 1  # before it heard


def test_another_fleet_is_counted_and_avoided():
    networks = [Network(fleet="a"), Network(fleet="b")]
    fleet = Fleet(OPEN, [(2, 0), (2, 3)], [(2, 6), (2, 3)], networks=networks)
    assert fleet.run(20) == ["arrived", "arrived"]
    assert fleet.robots[0].counters["other_fleet"] > 0
    assert not fleet.robots[0].link.peers


def test_hold_resume_and_a_new_goal():
    fleet = Fleet(OPEN, [(2, 0)], [(2, 6)])
    (robot,) = fleet.robots
    fleet.run(1.5)
    robot.held = True
    assert fleet.run(5) == ["stopped"]
    assert fleet.floor.bodies[0].cell == (2, 2)
    robot.held = False
    robot.set_goal((0, 0))
    assert fleet.run(10) == ["arrived"]
    assert fleet.floor.bodies[0].cell == (0, 0)


def test_no_move_starts_without_scans():
    fleet = Fleet(OPEN, [(2, 0)], [(2, 6)])
    fleet.run(0.6)
    fleet.blind = True
    assert fleet.run(10) == ["stuck"]
    assert fleet.robots[0].counters["moves"] == 1


def test_a_base_that_ignores_commands_is_reported():
    fleet = Fleet(OPEN, [(2, 0)], [(2, 6)])
    fleet.floor.command = lambda robot, target, now: None
    assert fleet.run(5) == ["stuck"]
    assert "base" in fleet.robots[0].status.reason


def test_the_last_step_number_is_not_jumped_to():
    fleet = Fleet(OPEN, [(2, 0)], [(2, 6)])
    (robot,) = fleet.robots
    fleet.run(0.5)
    robot.receive(robot.link.codec.encode(Packet(9, 0, 0, MAX_STEP, (4, 0))), fleet.now)
    assert fleet.run(10) == ["arrived"]
    assert robot.step < 20


def test_a_robot_that_is_moved_by_hand_rejoins():
    fleet = Fleet(OPEN, [(2, 0)], [(2, 6)])
    fleet.run(1.5)
    fleet.floor.lift(0, fleet.now)
    fleet.floor.put_down(0, (4, 6), fleet.now)
    assert fleet.run(4) == ["arrived"]


def test_packets_from_before_a_restart_are_counted_and_ignored():
    fleet = Fleet(OPEN, [(2, 0)], [(2, 0)])
    (robot,) = fleet.robots
    fleet.run(0.5)
    for boot, serial in ((1, 50), (2, 0), (1, 51)):
        robot.receive(robot.link.codec.encode(Packet(9, boot, serial, 0, (2, 2))), fleet.now)
    assert (robot.link.peers[9].packet.boot, robot.counters["earlier_run"]) == (2, 1)


def test_noise_and_well_formed_nonsense_neither_raise_nor_drive_into_anything():
    rng = random.Random(0)
    fleet = Fleet(["..#..", ".....", "#...#"], [(0, 0), (1, 2)], [(0, 4)], model="default")
    (robot,) = fleet.robots
    sizes = [round_.size for round_ in robot._planner.rounds]

    def cell():
        return rng.randrange(9), rng.randrange(9)

    for serial in range(600):
        step = MAX_STEP if serial > 580 else max(robot.step + rng.randrange(-1, 3), 0)
        packet = Packet(rng.randrange(1, 4), 0, serial, step, cell(), rng.randrange(5), rng.randrange(4))
        packet.move, packet.priority, packet.links = rng.randrange(5), rng.getrandbits(32), rng.getrandbits(8)
        packet.published, packet.records = len(sizes), tuple(rng.randbytes(size) for size in sizes)
        if serial % 7 == 0:  # what would be NaN and infinity, were the records floats
            packet.records = tuple(
                np.array([math.nan, math.inf] * 99, "f4").tobytes()[:size] for size in sizes
            )
        packet.request = Request(packet.sender, 0, serial, cell(), SIDES)
        packet.grants = (
            Grant(robot.id, robot.boot, robot.link.serial - 1 & 0xFFFF, cell(), rng.choice(SIDES)),
        )
        robot.receive(robot.link.codec.encode(packet), fleet.now)
        robot.receive(rng.randbytes(rng.randrange(1400)), fleet.now)
        fleet.run(0.1)
    assert robot.counters["moves"] > 0
    assert sum(robot.counters[cause] for cause in ("malformed", "oversized", "other_fleet")) == 600


def test_an_idle_robot_gives_its_cell_to_one_that_wants_it():
    fleet = Fleet(["......", "##.###"], [(0, 0), (0, 5)], [(0, 5), None])
    assert fleet.run(40) == ["arrived", "idle"]


def test_of_two_robots_with_one_goal_the_second_waits_its_turn():
    fleet = Fleet(OPEN, [(2, 1), (2, 6)], [(2, 3), (2, 3)])
    assert fleet.run(10) == ["arrived", "stuck"]
    assert fleet.robots[1].status.reason == "robot 0 has the same goal, and is on it"
    assert fleet.robots[0].counters["moves"] == 2
    fleet.robots[0].set_goal((0, 0))
    assert fleet.run(12) == ["arrived", "arrived"]


@pytest.mark.parametrize("model", ["default", "greedy"])
def test_a_robot_that_is_sent_to_a_parked_ones_goal_does_not_evict_it(model):
    fleet = Fleet(["......", ".####.", "......"], [(0, 0), (2, 2)], [(0, 0), (2, 2)], model=model)
    fleet.run(3)
    fleet.robots[1].set_goal((0, 0))
    assert fleet.run(40) == ["arrived", "stuck"]
    assert [robot.counters["moves"] for robot in fleet.robots] == [0, 2]


@pytest.mark.parametrize(("goal", "cause"), [((0, 9), "off the"), ((0, 3), "wall"), ((0, 4), "no route")])
def test_a_bad_goal_is_rejected_and_the_old_one_stays(goal, cause):
    fleet = Fleet(["...#."], [(0, 0)], [(0, 2)])
    (robot,) = fleet.robots
    fleet.run(0.5)
    assert cause in robot.set_goal(goal)
    assert robot.status.state == "rejected"
    assert fleet.run(8) == ["arrived"]
    assert robot.set_goal((0, 0)) == ""
    assert robot.status.state == "accepted"


def test_a_robot_that_paces_between_two_dead_ends_says_that_it_is_stuck():
    fleet = Fleet(["." * 24, "." + "#" * 22 + ".", "." * 24], [(0, 12)], [(2, 12)])
    fleet.floor._blocked = fleet.floor._blocked.copy()
    fleet.floor._blocked[1] = True  # both ways round are shut, and neither is in sight of the other
    assert fleet.run(40) == ["moving"]
    assert fleet.run(80) == ["stuck"]
    assert fleet.robots[0].status.reason == "no route to the goal"
