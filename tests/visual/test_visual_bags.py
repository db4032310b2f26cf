import io

import numpy as np
import pytest
from filmed import SENSOR, assert_examples_follow_the_arc, camera, pose_at
from PIL import Image
from recorded import Bag, header, message, odometry

from cedrnav_core import InputError
from cedrnav_core.cli.main import main
from cedrnav_core.recordings.recording import Choices
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.visual.body import Bulk, robot_of
from cedrnav_core.visual.data.bags import bag_clips
from cedrnav_core.visual.data.lessons import read_lessons
from cedrnav_core.visual.images import colour_of

BULK = Bulk(0.5, 0.4, 0.58, 0.02)
ROBOT = robot_of(BULK, SENSOR)


def image(t, pixels, encoding):
    data = np.frombuffer(pixels.tobytes(), np.uint8)
    return message(
        "sensor_msgs/Image", header(t, "camera"), 96, 128, encoding, 0, len(data) // 96, data
    )


def record(path, colour):
    """The arc twice, with odometry starting again in between."""
    eye = camera()
    shots = [eye.shoot(0, pose_at(0.2 * step)) for step in range(22)]
    k = np.array([shots[0].fx, 0, shots[0].cx, 0, shots[0].fy, shots[0].cy, 0, 0, 1.0])
    whole = message("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    lens = (96, 128, "", np.zeros(5), k, np.zeros(9), np.zeros(12), 0, 0, whole)
    with Bag(path) as bag:
        bag.write("/depth/camera_info", message("sensor_msgs/CameraInfo", header(0, ""), *lens))
        for step, shot in [*enumerate(shots)] * 2:
            bag.write("/odom", odometry(bag.t, pose_at(0.2 * step)))
            if colour == "bgr8":
                bag.write("/color/image_raw", image(bag.t, shot.colour[..., ::-1], colour))
            elif colour == "png":
                Image.fromarray(shot.colour).save(file := io.BytesIO(), "png")
                data = np.frombuffer(file.getvalue(), np.uint8)
                packed = message("sensor_msgs/CompressedImage", header(bag.t, ""), "png", data)
                bag.write("/color/compressed", packed)
            bag.t += 1e-4
            bag.write("/depth/image_raw", image(bag.t, shot.image, "16UC1"))
            bag.t += 0.2
    return shots


@pytest.mark.parametrize("colour", ["bgr8", "png"])
def test_a_bag_gives_back_its_images_and_its_drive(colour, tmp_path):
    shots = record(tmp_path / "bag", colour)
    clips = list(bag_clips(tmp_path / "bag", ROBOT, Choices()))
    assert len(clips) == 2
    assert_examples_follow_the_arc(clips)
    first = clips[0].frames[0].reading
    assert np.array_equal(first.colour, shots[0].colour) and first.mount == SENSOR.mount
    assert np.array_equal(first.image, shots[0].image)


def test_the_command_writes_lessons_for_the_robots_body(recipe, tmp_path):
    record(tmp_path / "bag", "bgr8")
    (tmp_path / "robot.yaml").write_text(ROBOT.model_dump_json(exclude_none=True))
    names = {"colour": recipe.eyes.colour, "depth": recipe.eyes.depth}
    options = " ".join(f"--{kind}-backbone {name}" for kind, name in names.items())
    files = f"{tmp_path}/bag --robot {tmp_path}/robot.yaml -o {tmp_path}/out"
    assert main(f"visual bag {files} {options}".split()) == 0
    lessons = read_lessons(tmp_path / "out", type(recipe.eyes)(**names))
    assert np.allclose(lessons.bulks, BULK) and len(lessons.colour) == len(lessons.history)


def test_a_bag_without_colour_is_refused(tmp_path):
    record(tmp_path / "bag", None)
    with pytest.raises(InputError, match="record both"):
        list(bag_clips(tmp_path / "bag", ROBOT, Choices()))


def test_colour_images_that_lie_about_their_size_or_are_huge_are_refused():
    Image.new("1", (5000, 4000)).save(file := io.BytesIO(), "png")
    huge = np.frombuffer(file.getvalue(), np.uint8)
    packed = [
        message("sensor_msgs/CompressedImage", header(0, ""), "png", huge[:n]) for n in (20, None)
    ]
    for each in [*packed, image(0, np.zeros((96, 100, 3), np.uint8), "rgb8")]:
        with pytest.raises(Untrusted, match="cannot be read"):
            colour_of(each)
