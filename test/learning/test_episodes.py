import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnn_planner.errors import InputError
from gnn_planner.formats.text import write_whole
from gnn_planner.learning.episodes import Episode, load_episodes, save_episodes
from gnn_planner.learning.storage import save_arrays
from gnn_planner.planner.weighted_search import fill_costs
from gnn_planner.search.anytime import plan_paths
from gnn_planner.world.grid import distances_to
from gnn_planner.world.layout import Layout
from gnn_planner.world.maps import random_map
from gnn_planner.world.scenario import draw_scenario
from gnn_planner.world.thin_walls import draw_closed_moves
from gnn_planner.world.validator import find_violations


def any_episode(height, width, frames, robots):
    rng = np.random.default_rng((height, width, frames, robots))
    cells = rng.integers((height, width), size=(frames + 1, robots, 2))
    closed = 2 * rng.integers(16, size=(height, width), dtype=np.uint8)
    later = cells[2::3] if frames > 1 else np.empty((0, 0, 2))
    blocked = rng.random((height, width)) < 0.3
    return Episode(blocked, closed, cells[0], cells[1:], int(rng.integers(frames)), later)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 300), *[st.integers(1, 12)] * 3), max_size=4))
def test_datasets_round_trip(tmp_path_factory, shapes):
    path = tmp_path_factory.mktemp("dataset") / "data.npz"
    episodes = [any_episode(*shape) for shape in shapes]
    save_episodes(path, episodes)
    np.testing.assert_equal([vars(loaded) for loaded in load_episodes(path)], [vars(e) for e in episodes])


def test_the_eight_symmetries_differ_and_keep_a_plan_legal():
    rng = np.random.default_rng(0)
    blocked = random_map(6, 9, 0.1, rng)
    case = draw_scenario(
        "case", Layout.plain(blocked, closed=draw_closed_moves(blocked, 0.1, 0.4, rng)), 5, rng
    )
    paths = plan_paths(
        case.blocked,
        case.starts,
        case.goals,
        closed=case.closed,
        seed=0,
        search_budget=10**5,
        refine_budget=0,
    )
    images = [
        Episode(case.blocked, case.closed, case.goals, paths, 0).transformed(symmetry)
        for symmetry in range(8)
    ]
    assert len({image.paths.tobytes() for image in images}) == 8
    for image in images:
        assert not find_violations(image.scenario(), image.paths)
        assert (image.paths[-1] == image.goals).all()
        for turned, goal in zip(image.goals, case.goals, strict=True):
            steps = distances_to(image.scenario().blocked, turned, image.closed)
            assert sorted(steps.flat) == sorted(distances_to(case.blocked, goal, case.closed).flat)


def test_a_turned_episode_keeps_its_lanes():
    rng = np.random.default_rng(0)
    case = draw_scenario("case", random_map(7, 10, 0.2, rng), 1, rng)
    episode = Episode(case.blocked, case.closed, case.goals, case.starts[None], 0)
    found = set()
    for image in map(episode.transformed, range(8)):
        costs, blocked = np.empty(image.blocked.shape, np.uint16), np.ascontiguousarray(image.blocked)
        closed, weights = np.zeros(blocked.shape, np.uint8), np.ascontiguousarray(image.guidance[-1])
        fill_costs(blocked, closed, weights, *image.goals[0].tolist(), costs)
        found.add(tuple(sorted(costs.flat)))
    assert len(found) == 1 and len(np.unique(episode.guidance[-1])) > 2


def test_a_damaged_dataset_is_named_or_reads_as_it_was(tmp_path):
    path, episode = tmp_path / "data.npz", any_episode(9, 9, 9, 9)
    save_episodes(path, [episode])
    whole = path.read_bytes()
    for place in range(0, len(whole), 5):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :]):
            path.write_bytes(damaged)
            try:
                (loaded,) = load_episodes(path)
            except InputError as error:
                assert error.source == path
            else:
                np.testing.assert_equal(vars(loaded), vars(episode))


def test_a_later_format_and_a_pickle_are_refused(tmp_path):
    path = tmp_path / "data.npz"
    save_arrays(path, 4, {}, compress=False)
    with pytest.raises(InputError, match="format 4 is not known"):
        load_episodes(path)
    save_arrays(path, 1, {"sizes": np.array([{}])}, compress=False)
    with pytest.raises(InputError, match="damaged"):
        load_episodes(path)


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "data.npz"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), write_whole(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert path.read_bytes() == b"old"
