import numpy as np
import pytest

from gnn_planner.errors import InputError
from gnn_planner.planner.model import Model
from gnn_planner.planner.settings import Settings
from gnn_planner.simulation.batch.lockstep import LockstepFleet, run_scenarios
from gnn_planner.simulation.batch.uav_survey import Survey
from gnn_planner.uav.config import Uav
from gnn_planner.uav.flight_setpoints import Pilot
from gnn_planner.world.frame import GridFrame, Pose
from gnn_planner.world.grid import MOVES
from gnn_planner.world.maps import maze_map
from gnn_planner.world.scenario import Scenario, draw_scenario
from gnn_planner.world.sensing import UNSEEN
from gnn_planner.world.validator import find_violations


def test_it_covers_the_map_within_its_limits_and_then_watches_the_route():
    scenario = Scenario("hall", np.zeros((48, 48), np.bool_), [(2, 2)], [(2, 45)])
    survey, places, seen = Survey(scenario), [], [0]
    for _ in range(220):
        survey.step(scenario.starts, scenario.goals)
        places.append(survey.place)
        seen.append((survey.known != UNSEEN).sum())
    assert np.linalg.norm(np.diff(places, axis=0), axis=1).max() <= 3 + 1e-9
    assert np.diff(seen).max() <= 12 * 12
    assert seen[120] == 48 * 48
    assert np.mean(np.array(places)[120:, 0] < 12) > 0.4  # a quarter of the map


def test_the_uav_closes_half_the_gap_to_a_full_map_whatever_is_stacked_with_a_case():
    rng, model = np.random.default_rng(0), Model.load("default")
    cases = [draw_scenario("maze", maze_map(21, 21, 0.35, rng), 8, rng) for _ in range(24)]
    blind = Settings(prior_map=False)
    runs = run_scenarios(cases, model, blind, uav=True)
    assert all(run.score.solved and not find_violations(run.scenario, run.paths) for run in runs)
    none, uav, full = (
        sum(run.score.cost for run in each)
        for each in (run_scenarios(cases, model, blind), runs, run_scenarios(cases, model, Settings()))
    )
    assert none - uav > (none - full) / 2 > 0
    assert np.array_equal(run_scenarios(cases[5:6], model, blind, uav=True)[0].paths, runs[5].paths)


def test_every_robot_gets_home_under_a_map_that_is_wrong_in_a_fifth_of_its_cells():
    rng, model = np.random.default_rng(1), Model.load("default")
    cases = [draw_scenario("maze", maze_map(21, 21, 0.35, rng), 4, rng) for _ in range(24)]
    fleet = LockstepFleet(cases, model, Settings(prior_map=False))
    stack, planner = fleet.stack, fleet.planner
    wrong = stack.robot_maps() ^ (rng.random(stack.robot_maps().shape) < 0.2)
    cells, arrived = np.concatenate([case.starts for case in cases]), np.zeros(len(stack.ids), np.bool_)
    for step in range(300):
        planner.beliefs.set_overhead(wrong.astype(np.uint8))
        cells = cells + MOVES[fleet.step(step, cells)]
        arrived |= (cells == stack.goals).all(axis=1)
    assert arrived.all()


def new_pilot():
    frame = GridFrame(30, 30, 0.5, Pose(-2, -2, 0.3))
    return Pilot(frame, Uav(geofence=(0, 0, 4, 3), altitude=2.5, speed=0.5, wall_height=0.3))


def test_setpoints_climb_first_keep_to_the_speed_and_stay_inside_the_geofence():
    pilot, track, unseen = new_pilot(), [np.array([1.0, 1.0, 0.0])], np.full((30, 30), UNSEEN, np.uint8)
    for tick in range(900):
        if tick % 10 == 0:
            pilot.plan(track[-1], 6, unseen, np.zeros((30, 30), np.bool_), [((29, 0), (0, 29))])
        track.append(pilot.steer(track[-1], tick / 10))
    track = np.array(track)
    assert (track[track[:, 2] < 2, :2] == 1).all()
    assert np.linalg.norm(np.diff(track, axis=0), axis=1).max() <= 0.05 + 1e-9
    assert ((track >= 0) & (track <= (4, 3, 2.5))).all()
    assert (np.ptp(track[:, :2], axis=0) > 2).all()
    assert np.array_equal(pilot.steer(track[-1], 90.5, hold=True), track[-1])
    assert pilot.steer(np.array([9.0, -9.0, 2.5]), 91.0)[:2].tolist() == [4, 0]


def test_the_setpoint_waits_for_a_vehicle_that_does_not_follow_or_starts_outside():
    pilot, parked = new_pilot(), np.array([1.0, 1.0, 0.0])
    assert pilot.steer(np.array([5.0, 1.0, 0.0]), 0.0) is None
    assert max(pilot.steer(parked, tick / 10)[2] for tick in range(300)) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fly": True}, "geofence"),
        ({"fly": True, "geofence": (4, 0, 0, 4)}, "geofence"),
        ({"fly": True, "geofence": (0, 0, 4, 4), "altitude": 0.2}, "not above"),
        ({"fly": True, "geofence": (0, 0, 4, 4), "fixed_pose": (0, 0, 3, 0, 0, 0)}, "cannot fly"),
        ({"mount": (0, 0, float("nan"), 0, 0, 0)}, "6 finite"),
    ],
)
def test_unsafe_flight_settings_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Uav(**options)
