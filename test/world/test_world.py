import numpy as np
import pytest

from gnn_planner.errors import InputError
from gnn_planner.world.grid import MOVES, UNREACHABLE, distances_to, label_regions, moves_along
from gnn_planner.world.maps import MAP_GENERATORS
from gnn_planner.world.metrics import Score, score_paths
from gnn_planner.world.scenario import Scenario, draw_scenario
from gnn_planner.world.sensing import FREE, ROBOT, WALL, sense
from gnn_planner.world.validator import find_violations


@pytest.mark.parametrize("kind", MAP_GENERATORS)
@pytest.mark.parametrize("seed", range(5))
def test_distances_satisfy_bellman_and_agree_with_regions(kind, seed):
    def draw():
        rng = np.random.default_rng(seed)
        return draw_scenario("case", MAP_GENERATORS[kind](*rng.integers(9, 25, 2), 0.3, rng), 3, rng)

    scenario, again = draw(), draw()
    assert np.array_equal(scenario.blocked, again.blocked) and np.array_equal(scenario.goals, again.goals)
    assert 0.05 < scenario.blocked.mean() < 0.7
    goal = tuple(scenario.goals[0])
    distances, regions = distances_to(scenario.blocked, goal).astype(int), label_regions(scenario.blocked)
    assert np.array_equal(distances < UNREACHABLE, regions == regions[goal])
    padded = np.pad(distances, 1, constant_values=UNREACHABLE)
    nearest = np.min([np.roll(padded, move, (0, 1))[1:-1, 1:-1] for move in MOVES[1:]], axis=0)
    inner = (distances > 0) & (distances < UNREACHABLE)
    assert np.array_equal(distances[inner], nearest[inner] + 1)


def test_mazes_are_connected():
    for seed in range(20):
        assert label_regions(MAP_GENERATORS["maze"](17, 21, 0.45, np.random.default_rng(seed))).max() == 1


@pytest.mark.parametrize(
    ("starts", "goals", "cause"),
    [
        ([(0, 2)], [(0, 0)], r"start \(x=2, y=0\) is on a wall"),
        ([(0, 0)], [(-1, 0)], "off the 4x1 map"),
        ([(0, 0), (0, 0)], [(0, 0), (0, 1)], "robots 0 and 1 have the same start"),
        ([(0, 0), (0, 1)], [(0, 1), (0, 1)], "same goal"),
        ([(0, 0)], [(0, 3)], "unreachable"),
        ([], [], "0 robots"),
    ],
)
def test_impossible_scenarios_are_refused(starts, goals, cause):
    with pytest.raises(InputError, match=f"^case: .*{cause}"):
        Scenario("case", np.array([[0, 0, 1, 0]]), starts, goals)


@pytest.mark.parametrize(
    ("after", "rule"),
    [
        ([(0, 1), (1, 1), (1, 0), (0, 0)], None),  # a rotation
        ([(0, 1), (0, 2), (1, 1), (0, 0)], None),  # following
        ([(0, 1), (0, 0), (1, 1), (1, 0)], "crosses"),
        ([(0, 1), (0, 1), (1, 1), (1, 0)], "meets"),
        ([(0, 0), (0, 1), (1, 2), (1, 0)], "wall"),
        ([(0, 2), (0, 1), (1, 1), (1, 0)], "jumps"),
        ([(-1, 0), (0, 1), (1, 1), (1, 0)], "leaves"),
    ],
)
def test_the_validator_names_the_broken_rule(ascii_scenario, after, rule):
    scenario = ascii_scenario("AB. DC#", "ab. dc#")
    violations = find_violations(scenario, np.array([scenario.starts, after]))
    assert [rule in line for line in violations] == ([True] if rule else [])


def test_the_validator_finds_a_jump_at_every_step_of_a_long_run(ascii_scenario):
    scenario = ascii_scenario("A.a")
    violations = find_violations(scenario, np.resize([scenario.starts, scenario.goals], (40_000, 1, 2)))
    assert [int(line.split()[5].rstrip(",")) for line in violations] == list(range(1, 40_000))


def test_cost_is_the_last_arrival_or_the_limit():
    columns = np.array([[0, 1, 0, 1, 1], [3, 3, 3, 3, 3], [5, 6, 6, 6, 6]]).T
    paths = np.stack([np.zeros_like(columns), columns], axis=-1)
    goals = np.array([(0, 1), (0, 3), (0, 9)])
    assert score_paths(paths, goals, 10) == Score(home=2, solved=False, cost=13, makespan=10, moves=4)
    assert np.array_equal(MOVES[moves_along(paths)], np.diff(paths, axis=0))


def test_a_scan_shows_the_maps_edge_as_wall(ascii_scenario):
    scenario = ascii_scenario("A#a .Bb")
    scan = sense(scenario.blocked, scenario.starts, scenario.starts, 3)[0]
    assert scan.tolist() == [[WALL, WALL, WALL], [WALL, ROBOT, WALL], [WALL, FREE, ROBOT]]


def serpentine(side):
    blocked = np.zeros((side, side), bool)
    blocked[1::4, :-1] = blocked[3::4, 1:] = True
    return Scenario("case", blocked, [(0, 0)], [(side - 1, side - 1)])


def test_the_step_limit_covers_winding_routes_and_longer_ones_are_refused():
    assert serpentine(25).default_max_steps > 2 * 336
    with pytest.raises(InputError, match="65,534 steps"):
        serpentine(365)
