import cv2
import numpy as np
import pytest

from gnn_planner.errors import InputError
from gnn_planner.uav.camera import Camera, Pose3
from gnn_planner.uav.camera_images import decode_compressed, decode_raw
from gnn_planner.uav.camera_track import Track

RED, GREEN, BLUE = COLOUR = (200, 120, 40)


@pytest.mark.parametrize(
    ("encoding", "tile"),
    [
        ("rgb8", [[RED, GREEN, BLUE] * 2] * 2),
        ("BGR8", [[BLUE, GREEN, RED] * 2] * 2),
        ("bgra8", [[BLUE, GREEN, RED, 255] * 2] * 2),
        ("rgb16", [[0, RED, 0, GREEN, 0, BLUE] * 2] * 2),
        ("bayer_rggb8", [[RED, GREEN], [GREEN, BLUE]]),
        ("bayer_gbrg8", [[GREEN, BLUE], [RED, GREEN]]),
        ("bayer_grbg8", [[GREEN, RED], [BLUE, GREEN]]),
        ("yuv422_yuy2", [[132, 81, 132, 169]] * 2),
        ("yuv422", [[81, 132, 169, 132]] * 2),
    ],
)
def test_raw_images_with_padded_rows(encoding, tile):
    rows = np.pad(np.tile(np.array(tile, np.uint8), (3, 4)), ((0, 0), (0, 6)))
    image = decode_raw(rows.tobytes(), encoding, 8, 6, rows.shape[1])
    assert image.shape == (6, 8, 3)
    assert abs(image - np.array(COLOUR)).max() <= 2


def test_a_12_bit_big_endian_sensor_is_not_dark():
    data = np.full((2, 2), 200 << 4, ">u2").tobytes()
    assert (decode_raw(data, "mono16", 2, 2, 4, big_endian=True) == 200).all()


def test_compressed_images():
    png = cv2.imencode(".png", np.full((6, 8, 3), COLOUR[::-1], np.uint8))[1].tobytes()
    assert (decode_compressed(png) == COLOUR).all()
    for broken in (b"", png[:40]):
        with pytest.raises(InputError, match="JPEG or PNG"):
            decode_compressed(broken)


def test_bad_images_and_calibrations_name_the_cause():
    matrix = (100, 0, 50, 0, 100, 50, 0, 0, 1)
    for attempt, cause in (
        (lambda: decode_raw(bytes(64), "32FC1", 4, 4, 16), "encoding"),
        (lambda: decode_raw(bytes(47), "rgb8", 4, 4, 12), "47 bytes"),
        (lambda: Camera((100, 100), [0] * 9), "calibrate"),
        (lambda: Camera((0, 0), matrix), "0x0"),
        (lambda: Camera((100, 100), matrix, [0.1], "fov"), "'fov' with 1"),
    ):
        with pytest.raises(InputError, match=cause):
            attempt()


def test_a_pose_is_blended_between_its_neighbours_in_time():
    track = Track()
    for time, x, yaw in ((10.0, 0, 3.0), (10.2, 1, -3.0), (12.0, 5, 0)):
        track.add(time, Pose3.from_angles((x, 0, 0, 0, 0, yaw)))
    expected = Pose3.from_angles((0.5, 0, 0, 0, 0, np.pi))
    assert all(map(np.allclose, track.at(10.1), expected))
    assert [track.at(time) for time in (9.9, 11.0, 12.1)] == [None] * 3
    track.add(0.0, expected)  # the simulator was restarted
    assert track.at(0.0) is expected
    assert not track.reaches(10.0)
