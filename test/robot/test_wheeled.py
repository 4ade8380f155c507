"""Robots on wheels among teammates, on the simulated floor."""

import math
import random

import numpy as np
import pytest
from fleets import HALL, Fleet, places_in

from gnn_planner.driving.base import Base
from gnn_planner.planner.model import Model
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.wheeled import WheeledRobot
from gnn_planner.simulation.floor.faults import Faults
from gnn_planner.simulation.floor.obstacles import Box
from gnn_planner.simulation.floor.setup import differential_base
from gnn_planner.traffic.link import Network
from gnn_planner.traffic.packets import MAX_AHEAD, MAX_STEP, Packet, Visit
from gnn_planner.traffic.reservations import Claim
from gnn_planner.traffic.strips import Strip
from gnn_planner.world.goal import Goal
from gnn_planner.world.grid import beside

OPEN = np.zeros((5, 7), bool)
QUICK = differential_base(0.5, 0.11)


def with_a_dead_robot(walls, start, dead, goal, **options):
    fleet = Fleet(walls, [start, dead], [goal, None], base=QUICK, **options)
    fleet.outages.crash(1)
    return fleet


def replace_robot(fleet, index, robot_id, **options):
    robot = WheeledRobot(
        Model.load("default"), Settings(), robot_id, fleet.site, QUICK, boot=index, **options
    )
    robot.set_goal(fleet.goals[index])
    fleet.processes.running[index].robot = robot
    return robot


def send(fleet, packet):
    """To the first robot. Bytes go as they are."""
    data = packet if isinstance(packet, bytes) else fleet.robot.link.codec.encode(packet)
    fleet.robot.receive(data, fleet.processes.running[0].clock(fleet.now))


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (0, {"prior_map": False, "origin": (3, -2, 1.0)}),
        (1, {"faults": Faults(pose_error=0.03), "base": Base(lidar_x=-0.032, lidar_yaw=math.pi)}),
        (2, {"faults": Faults(pose_error=0.02), "base": Base(drive="holonomic"), "size": 0.5}),
        (3, {"faults": Faults(latency=0.3), "base": QUICK}),
    ],
    ids=["no prior map", "pose error", "holonomic", "latency"],
)
def test_a_crowd_that_starts_off_centre_gets_home(seed, options):
    assert Fleet.crowd(seed, **options).get_home(120).floor.contacts.least_gap > 0.02


def test_with_no_prior_map_a_robot_finds_its_way_out_of_a_dead_end():
    fleet = Fleet("....... .####.. ....#.. .####..", [(2, 1)], [(2, 6)], base=QUICK, prior_map=False)
    assert not fleet.site.blocked.any()
    fleet.get_home(60)


def test_a_slow_robot_does_not_slow_a_fast_one_beside_it():
    def seconds(robots):
        bases = [differential_base(0.8, 0.11), differential_base(0.1, 0.11)][:robots]
        starts, goals = [(0, 0), (1, 1)][:robots], [(0, 15), (1, 15)][:robots]
        fleet = Fleet(np.zeros((2, 16), bool), starts, goals, base=bases)
        assert fleet.run(30, lambda: fleet.is_home(0)) and fleet.travelled.min() > 0.8
        return fleet.now

    assert seconds(2) < 1.1 * seconds(1)


@pytest.mark.parametrize("side", range(1, 5))
@pytest.mark.parametrize("start", [(2, 0), (2, 6)])
def test_a_goal_on_any_side_of_a_dead_robot_is_reached(start, side):
    with_a_dead_robot(OPEN, start, (2, 3), beside((2, 3), side)).get_home(25)


def test_a_robot_goes_the_long_way_round_a_dead_one():
    with_a_dead_robot("......... .#######. .........", (0, 1), (0, 4), (0, 7)).get_home(50)


def test_a_robot_names_the_place_of_a_dead_one_in_its_way_and_goes_on_when_that_is_gone():
    fleet = with_a_dead_robot(".......", (0, 0), (0, 3), (0, 6))
    assert fleet.states_after(30) == ["stuck", None] and fleet.longest_stall < 15
    reason = fleet.robot.status.reason
    assert math.dist(places_in(reason)[0], fleet.floor.pose(1)[:2]) < 0.35, reason
    fleet.floor.lift(1)
    fleet.get_home(25)


def test_a_robot_that_waits_for_a_stopped_one_blames_a_robot_and_names_its_place():
    fleet = Fleet(".......", [(0, 0), (0, 3)], [(0, 6), None], base=QUICK, origin=(10, -5, 1.0))
    fleet.robots[1].held = True
    assert fleet.states_after(30) == ["stuck", "stopped"] and fleet.longest_stall < 15
    reason = fleet.robot.status.reason
    assert "robot" in reason and math.dist(places_in(reason)[0], fleet.floor.pose(1)[:2]) < 0.45


def test_a_robot_that_paces_between_two_dead_ends_says_that_it_is_stuck():
    fleet = Fleet(
        f"{'.' * 24} .{'#' * 22}. {'.' * 24}", [(0, 12)], [(2, 12)], base=differential_base(1.0, 0.11)
    )
    # Both ways round are shut, and neither is in sight of the other.
    fleet.floor.boxes += [Box(*fleet.frame.centre((1, col))[:2], 0.6) for col in (0, 23)]
    assert fleet.states_after(5) == ["moving"]
    assert fleet.run(150, lambda: fleet.states == ["stuck"])
    assert places_in(fleet.robot.status.reason)


def test_robots_with_one_id_report_it_and_hold_still():
    fleet = Fleet(OPEN, [(0, 0), (4, 0), (2, 0)], [(0, 6), (4, 6), (2, 6)], base=QUICK)
    replace_robot(fleet, 1, 0)
    assert fleet.states_after(20) == ["duplicate", "duplicate", "arrived"]
    assert fleet.travelled[:2].sum() < 0.3  # before it heard


def test_another_fleet_is_counted_and_avoided():
    fleet = Fleet(OPEN, [(2, 0), (2, 3)], [(2, 6), (2, 3)], base=QUICK, faults=Faults(loss=1.0))
    stranger = replace_robot(fleet, 1, 1, network=Network(fleet="other"))

    def poll(now, poll=stranger.poll):  # the simulated radio takes all codecs to be alike
        if (output := poll(now)).packet:
            send(fleet, output.packet)
        return output

    stranger.poll = poll
    fleet.get_home(30)
    assert fleet.robot.counters["other_fleet"] > 0 and fleet.robot.neighbours == []


def test_hold_resume_and_a_new_goal():
    fleet = Fleet(OPEN, [(2, 0)], [(2, 6)], base=QUICK)
    assert fleet.run(10, lambda: fleet.pose.x > 1.3)
    fleet.robot.held = True
    assert fleet.states_after(5) == ["stopped"] and fleet.robot.cell == (2, 2)
    fleet.robot.held = False
    fleet.set_goal(0, fleet.goal_in((0, 0)))
    assert fleet.get_home(15).robot.cell == (0, 0)


def test_a_new_goal_turns_a_driving_robot_round():
    fleet = Fleet("." * 14, [(0, 0)], [(0, 13)], base=QUICK)
    assert fleet.run(10, lambda: fleet.pose.x > 1.3)
    fleet.set_goal(0, fleet.goal_in((0, 0)))
    assert fleet.get_home(30).travelled[0] < 9  # it may finish the floor that it holds


def test_the_last_step_number_is_not_jumped_to():
    fleet = Fleet(OPEN, [(2, 0)], [(2, 6)], base=QUICK)
    fleet.run(0.5)
    send(fleet, Packet(9, 0, 0, MAX_STEP, (4, 0)))
    assert fleet.get_home(20).robot.step < 50


def test_packets_from_before_a_restart_are_counted_and_ignored():
    fleet = Fleet(OPEN, [(2, 0)], [(2, 0)])
    for boot, serial in ((1, 50), (2, 0), (1, 51)):
        send(fleet, Packet(9, boot, serial, 0, (2, 2)))
    assert (fleet.robot.link.peers[9].packet.boot, fleet.robot.counters["earlier_run"]) == (2, 1)


@pytest.mark.parametrize("seed", range(2))
def test_noise_and_well_formed_nonsense_neither_raise_nor_drive_into_anything(seed):
    rng, fleet = random.Random(seed), with_a_dead_robot("..#.. ..... #...#", (0, 0), (1, 2), (0, 4))
    one = np.zeros((1, 2), np.int32)
    planner = Planner(Model.load("default"), Settings(), ids=np.array([0]), goals=one, maps=OPEN[None])
    sizes = [round_.size for round_ in planner.rounds]

    def strip():
        corners = [(rng.uniform(-3, 9), rng.uniform(-3, 9)) for _ in range(rng.randrange(1, 4))]
        return Strip.along(np.array(corners), rng.choice([0.0, 0.2, 0.2, 60.0]))

    for serial in range(300):
        step = MAX_STEP if serial > 280 else min(max(fleet.robot.step + rng.randrange(-1, 3), 0), MAX_STEP)
        packet = Packet(rng.randrange(1, 4), 0, serial + 99, step, (rng.randrange(9), rng.randrange(9)))
        packet.phase, packet.move, packet.links = rng.randrange(4), rng.randrange(5), rng.getrandbits(8)
        packet.priority, packet.fixed, packet.vague = rng.getrandbits(32), *rng.choices([False, True], k=2)
        packet.published, packet.records = len(sizes), tuple(rng.randbytes(size) for size in sizes)
        if serial % 7 == 0:  # what would be NaN and infinity, were the records floats
            packet.records = tuple(
                np.array([math.nan, math.inf] * 99, "f4").tobytes()[:size] for size in sizes
            )
        cell = packet.next_cell
        for _ in range(rng.randrange(MAX_AHEAD + 1)):
            packet.route = (Visit(step - rng.randrange(9), cell), *packet.route)
            cell = beside(cell, rng.randrange(1, 5))
        if serial > 50:
            packet.claim = Claim(strip(), rng.choice([None, strip()]), rng.getrandbits(32), (serial,))
            packet.blocked_by = rng.choice([None, 0, 5])
        send(fleet, packet)
        send(fleet, rng.randbytes(rng.randrange(1600)))
        fleet.run(0.1)
    assert fleet.travelled[0] > 0
    assert sum(fleet.robot.counters[cause] for cause in ("malformed", "oversized", "other_fleet")) == 300


def test_an_idle_robot_gives_its_cell_to_one_that_wants_it():
    fleet = Fleet("...... ##.###", [(0, 0), (0, 5)], [(0, 5), None], base=QUICK).get_home(80)
    assert fleet.states == ["arrived", "idle"]


def test_of_two_robots_with_one_goal_the_second_waits_its_turn():
    fleet = Fleet(OPEN, [(2, 1), (2, 6)], [(2, 3), (2, 3)], base=QUICK)
    assert fleet.states_after(15) == ["arrived", "stuck"]
    assert fleet.robots[1].status.reason == "robot 0 has the same goal cell, at (2.10, 1.50) m, and is on it"
    assert fleet.travelled[0] < 1.4
    fleet.set_goal(0, fleet.goal_in((0, 0)))
    fleet.get_home(20)


@pytest.mark.parametrize("model", ["default", "greedy"])
def test_a_robot_that_is_sent_to_a_parked_ones_goal_does_not_evict_it(model):
    fleet = Fleet("...... .####. ......", [(0, 0), (2, 2)], [(0, 0), (2, 2)], base=QUICK, model=model)
    fleet.run(3)
    fleet.set_goal(1, fleet.goals[0])
    assert fleet.states_after(40) == ["arrived", "stuck"]
    assert fleet.travelled[0] == 0 and fleet.travelled[1] < 2


@pytest.mark.parametrize(("x", "cause"), [(5.7, "off the"), (2.1, "wall"), (2.7, "no route")])
def test_a_bad_goal_is_rejected_and_the_old_one_stays(x, cause):
    fleet = Fleet("...#.", [(0, 0)], [(0, 2)], base=QUICK)
    fleet.run(0.5)
    assert cause in fleet.robot.set_goal(Goal(x, 0.3))
    assert fleet.states == ["rejected"]
    assert fleet.get_home(10).set_goal(0, fleet.goal_in((0, 0))) == ""
    assert fleet.states == ["accepted"]


def test_a_driving_robot_sends_under_4_kb_a_second():
    fleet = Fleet(HALL, [(0, 0), (1, 6), (2, 0)], [(2, 6), (1, 0), (0, 6)], base=QUICK)
    before = fleet.counters["bytes_sent"]
    assert 0 < fleet.get_home(40).counters["bytes_sent"] - before < 4000 * 3 * fleet.now
