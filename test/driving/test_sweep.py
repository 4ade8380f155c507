import math

import numpy as np
import pytest

from gnn_planner.driving.base import Base
from gnn_planner.driving.sweep import Sweep, clean_sweep, sweep_duration

DEGREE, NEAR, FAR = math.radians(1), 0.12, 8.0


def sweep_of(ranges, first=0, step=1):
    """Angles are degrees."""
    return Sweep(np.array(ranges, np.float32), first * DEGREE, step * DEGREE, NEAR, FAR)


def wall_with(value, rays):
    ranges = np.full(360, 2.0)
    ranges[rays] = value
    return sweep_of(ranges)


@pytest.mark.parametrize(
    ("value", "no_return", "read_as"),
    [
        (math.inf, "inf", FAR),
        (FAR + 1, "inf", FAR),
        (-math.inf, "inf", NEAR),
        (0.0, "inf", math.nan),
        (math.nan, "inf", math.nan),
        (0.0, "zero", FAR),
        (math.nan, "zero", math.nan),
        (0.007, "zero", math.nan),
        (math.nan, "nan", FAR),
        (0.0, "nan", math.nan),
        (-1.0, "nan", math.nan),
    ],
)
def test_each_drivers_words_are_understood(value, no_return, read_as):
    ranges = clean_sweep(wall_with(value, slice(10, 20)), Base(lidar_no_return=no_return)).ranges
    np.testing.assert_array_equal(ranges, [2.0] * 10 + [read_as] * 10 + [2.0] * 340)
    assert ranges.dtype == np.float64


@pytest.mark.parametrize("value", [0.007, 0.0, math.nan])
@pytest.mark.parametrize("no_return", ["inf", "zero", "nan"])
def test_a_short_dropout_takes_the_nearest_ray_even_across_the_seam(value, no_return):
    sweep = wall_with(value, [359, 0, 100])
    sweep.ranges[1] = 3.0
    ranges = clean_sweep(sweep, Base(lidar_no_return=no_return)).ranges
    assert ranges[[359, 0, 100]].tolist() == [2.0, 3.0, 2.0]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("upside_down", "bearing"), [(False, 120), (True, 60)])
def test_angles_are_the_bases_and_rays_keep_their_order(step, upside_down, bearing):
    ranges = np.full(360, 2.0)
    ranges[50] = 1.0  # at 30 degrees of the lidar's own
    base = Base(lidar_yaw=math.pi / 2, lidar_upside_down=upside_down)
    sweep = clean_sweep(sweep_of(ranges, 30 - 50 * step, step), base)
    assert sweep.ranges.argmin() == 50
    assert sweep.angle_min + 50 * sweep.angle_increment == pytest.approx(bearing * DEGREE)


def test_blind_sectors_are_in_the_lidars_own_angles():
    base = Base(lidar_blind=(-1.5 * DEGREE, 2.5 * DEGREE), lidar_yaw=1.0, lidar_upside_down=True)
    assert np.flatnonzero(np.isnan(clean_sweep(wall_with(2, 0), base).ranges)).tolist() == [0, 1, 2, 359]


@pytest.mark.parametrize(
    ("first", "rays", "step", "no_return", "missing"),
    [
        (7, 347, 1, "nan", FAR),
        (0, 340, 1, "nan", FAR),
        (120, 100, 1, "nan", FAR),  # at the wall of a hall
        (353, 347, -1, "nan", FAR),
        (7, 347, 1, "inf", math.nan),
        (-90, 181, 1, "nan", math.nan),
        (-135, 271, 1, "nan", math.nan),
        (135, 271, -1, "nan", math.nan),
        (-120, 241, 1, "nan", math.nan),
        (0, 181, 1, "nan", math.nan),
        (45, 270, 1, "nan", math.nan),
        (0, 359, 1, "nan", 2.0),
    ],
)
def test_what_a_driver_trimmed_is_clear_and_what_a_lidar_cannot_see_is_unknown(
    first, rays, step, no_return, missing
):
    sweep = clean_sweep(sweep_of([2.0] * rays, first, step), Base(lidar_no_return=no_return))
    np.testing.assert_array_equal(sweep.ranges, [2.0] * rays + [missing] * (360 - rays))


def test_rays_beyond_a_circle_are_left_out_and_an_endless_range_is_bounded():
    sweep = clean_sweep(sweep_of([math.inf] * 400)._replace(range_max=math.inf), Base())
    assert sweep.ranges.tolist() == [sweep.range_max] * 360
    assert math.isfinite(sweep.range_max)


@pytest.mark.parametrize(
    "change",
    [
        {"ranges": np.zeros(360)},
        {"ranges": np.full(360, np.nan)},
        {"ranges": np.full(360, 0.007)},
        {"ranges": np.zeros(0)},
        {"angle_increment": 0.0},
        {"angle_increment": 1.0},
        {"angle_increment": math.nan},
        {"angle_min": math.inf},
        {"range_max": 0.0},
        {"range_max": math.nan},
    ],
)
@pytest.mark.parametrize("no_return", ["zero", "nan"])
def test_an_unusable_sweep_is_none(change, no_return):
    assert clean_sweep(wall_with(2, 0)._replace(**change), Base(lidar_no_return=no_return)) is None


@pytest.mark.parametrize(
    ("time_increment", "scan_time", "seconds"),
    [
        (2e-4, 0.1, 0.072),
        (-2e-4, 0.0, 0.072),
        (0.0, 0.1, 0.0),
        (150000.0, 0.1, 0.1),
        (2e-7, 0.1, 0.1),
        (math.nan, 0.1, 0.1),
        (150000.0, 1e8, 0.0),
        (math.inf, math.nan, 0.0),
    ],
)
def test_a_sweeps_duration_survives_wrong_units(time_increment, scan_time, seconds):
    assert sweep_duration(time_increment, scan_time, 360) == pytest.approx(seconds)
