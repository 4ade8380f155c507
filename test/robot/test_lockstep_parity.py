"""Robots on the grid world make the batch evaluator's moves, in whatever order their messages arrive."""

import heapq
import math
import random
from collections import Counter

import numpy as np
import pytest

from gnn_planner.planner.arbitration import MAX_CHAIN
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.robot.on_grid import GridRobot
from gnn_planner.simulation.batch.lockstep import run_scenarios
from gnn_planner.simulation.grid.grid_world import GridWorld
from gnn_planner.traffic.link import Network
from gnn_planner.traffic.timing import Timing
from gnn_planner.world.goal import Goal
from gnn_planner.world.maps import maze_map, random_map
from gnn_planner.world.scenario import Scenario, draw_scenario
from gnn_planner.world.validator import find_violations

PATIENT = Timing(silence=1e6, patience=1e6)


def run_in_lockstep(
    scenario, model, settings, steps, *, seed=0, loss=0.0, delay=0.0, timing=PATIENT, mute=(), perfect=False
):
    """Packets arrive shuffled, and up to `delay` late. Time passes only when none is due.

    On a `perfect` radio they keep their order, and everybody listens from the start, so none is repeated.
    """
    rng, everyone, frame = random.Random(seed), range(scenario.robots), scenario.frame
    robots = [
        GridRobot(
            model,
            settings,
            index,
            scenario.layout,
            network=Network(tile=6),
            timing=timing,
            boot=index,
        )
        for index in everyone
    ]
    for robot, goal in zip(robots, scenario.goals.tolist(), strict=True):
        robot.set_goal(Goal(*frame.centre(goal)[:2]))
    world = GridWorld(scenario, scan_reach=robots[0].scan_reach, max_steps=steps)
    now, packets, delayed, scans = 0.0, [], [], [[] for _ in everyone]

    def send_scans(indices):
        for index, seen in zip(indices, world.observe(indices), strict=True):
            scans[index].append(seen)

    send_scans(list(everyone))
    while not (world.all_home or world.out_of_steps):
        assert now < 600, "the robots are waiting for one another"
        index = rng.choice(everyone)
        if scans[index]:
            robots[index].observe(scans[index].pop(0), now)
        for _ in range(min(len(packets), 8)):
            listener, data = packets.pop(0 if perfect else rng.randrange(len(packets)))
            robots[listener].receive(data, now)
        if now >= robots[index].wake_at:
            data, tile = robots[index].poll(now)
            if data and index not in mute:
                for to in everyone:
                    if (perfect or tile in robots[to].tiles) and rng.random() >= loss:
                        heapq.heappush(delayed, (now + delay * rng.randrange(5) / 4, to, data))
            if move := robots[index].take_move():
                send_scans(world.execute(index, move.step, move.move))
        if not world.waiting:
            world.end_step()
            send_scans(list(everyone))
        if not packets and not any(scans):
            now = max(now, min(*(robot.wake_at for robot in robots), delayed[0][0] if delayed else math.inf))
        while delayed and delayed[0][0] <= now:
            packets.append(heapq.heappop(delayed)[1:])
    return world, robots


def total(robots):
    return sum((robot.counters for robot in robots), Counter())


def crowd(seed, side=9, robots=40):
    rng = np.random.default_rng(seed)
    return draw_scenario("crowd", random_map(side, side, 0.1, rng), robots, rng)


@pytest.mark.parametrize(
    ("generator", "options", "loss"),
    [
        (random_map, {}, 0.0),
        (maze_map, {}, 0.0),
        (maze_map, {}, 0.3),
        (random_map, {"delayed_hops": True}, 0.1),
        (random_map, {"prior_map": False, "r_comm": 2.0}, 0.1),
        (random_map, {"shield": "simple", "escape": False, "r_comm": 6.5}, 0.0),
    ],
)
def test_paths_equal_the_batch_evaluators(generator, options, loss):
    rng = np.random.default_rng(len(str(options)))
    scenario = draw_scenario("crowd", generator(10, 10, 0.25, rng), 22, rng)
    model, settings = Model.load("default"), Settings(**options)
    world, robots = run_in_lockstep(scenario, model, settings, 20, loss=loss)
    assert (total(robots)["timeouts"], world.collisions) == (0, 0)
    assert np.array_equal(world.paths, run_scenarios([scenario], model, settings, 20)[0].paths)


@pytest.mark.parametrize(("r_comm", "loss"), [(None, 0.0), (2.0, 0.0), (3.0, 0.2)])
def test_paths_equal_the_batch_evaluators_in_packs_that_revise(r_comm, loss):
    scenario, model, settings = crowd(0), Model.load("default"), Settings(r_comm=r_comm)
    world, robots = run_in_lockstep(scenario, model, settings, 8, loss=loss)
    assert (total(robots)["timeouts"], world.collisions) == (0, 0)
    assert len({robot.counters["revisions"] for robot in robots}) > 5  # so they end in different rounds
    assert np.array_equal(world.paths, run_scenarios([scenario], model, settings, 8)[0].paths)


@pytest.mark.parametrize("options", [{}, {"prior_map": False}, {"prior_map": False, "r_comm": 6.5}])
def test_paths_equal_the_batch_evaluators_with_closed_moves(options, thin_walled):
    scenario, model, settings = thin_walled(14, 14, 22, 0), Model.load("default"), Settings(**options)
    world, robots = run_in_lockstep(scenario, model, settings, 20)
    assert (total(robots)["timeouts"], world.collisions) == (0, 0)
    assert np.array_equal(world.paths, run_scenarios([scenario], model, settings, 20)[0].paths)


@pytest.mark.parametrize(
    ("shape", "starts", "goals"),
    [
        (
            (1, MAX_CHAIN + 10),
            [(0, col) for col in range(MAX_CHAIN + 2)],
            [(0, col + 8) for col in range(MAX_CHAIN + 2)],
        ),  # past the chain limit
        ((2, 2), [(0, 0), (0, 1), (1, 1), (1, 0)], [(0, 1), (1, 1), (1, 0), (0, 0)]),  # a rotation
        ((1, 2), [(0, 0), (0, 1)], [(0, 1), (0, 0)]),  # a swap
    ],
)
def test_chains_and_rings_get_the_batch_evaluators_verdicts(shape, starts, goals):
    scenario = Scenario("chain", np.zeros(shape, bool), starts, goals)
    model, settings = Model.load("greedy"), Settings()
    world, robots = run_in_lockstep(scenario, model, settings, 4)
    assert total(robots)["timeouts"] == 0
    assert np.array_equal(world.paths, run_scenarios([scenario], model, settings, 4)[0].paths)


@pytest.mark.parametrize("seed", range(3))
def test_a_bad_radio_and_mute_robots_cost_timeouts_but_no_collision(seed):
    rng = np.random.default_rng(seed)
    scenario = draw_scenario("crowd", random_map(6, 6, 0.1, rng), 12, rng)
    world, robots = run_in_lockstep(
        scenario,
        Model.load("greedy"),
        Settings(),
        12,
        seed=seed,
        loss=0.7,
        timing=Timing(patience=1),
        mute=(0, 1),
    )
    assert total(robots)["timeouts"] > 0
    assert world.collisions == 0
    assert (world.paths[-1] != scenario.starts).any()


@pytest.mark.parametrize("seed", range(2))
def test_a_pack_gets_home_legally_though_waits_for_revisions_run_out(seed):
    scenario, timing = crowd(seed, 6, 15), Timing(patience=1.0)
    world, robots = run_in_lockstep(
        scenario, Model.load("default"), Settings(), 200, seed=seed, loss=0.3, delay=0.1, timing=timing
    )
    assert total(robots)["timeouts"] and total(robots)["revisions"]
    assert world.all_home and world.collisions == 0 and not find_violations(scenario, world.paths)


@pytest.mark.parametrize(("side", "count", "most"), [(20, 10, 512), (20, 60, 512), (9, 40, 640)])
def test_bytes_that_a_robot_sends_a_step_on_a_perfect_radio(side, count, most):
    _, robots = run_in_lockstep(crowd(0, side, count), Model.load("default"), Settings(), 20, perfect=True)
    sent, revisions = (
        np.array([robot.counters[key] / robot.counters["steps"] for robot in robots])
        for key in ("bytes_sent", "revisions")
    )
    print(f"{count} robots: mean {sent.mean():.0f}, most {sent.max():.0f}, {revisions.mean():.1f} revisions")
    assert 0 < sent.min() <= sent.max() <= most
