from types import SimpleNamespace

import av
import numpy as np
import pytest
from filmed import SENSOR, assert_examples_follow_the_arc, camera, pose_at

from cedrnav_core import InputError, Mount
from cedrnav_core.visual.data.hindsight import unbroken_tracks
from cedrnav_core.visual.data.prepare import write_lessons
from cedrnav_core.visual.data.video import CATEGORIES, video_clips

OPTICAL_FROM_BODY = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])


class KnownGeometry:
    """Answers as Depth Anything 3 does, in a unit and a world frame of its own."""

    def inference(self, image):
        unit, world, eye = 0.37, Mount(roll=1, pitch=0.4, yaw=2).rotation(), camera()
        poses = [pose_at(0.25 * index) for index in range(len(image))]
        shots, extrinsics = [eye.shoot(0, pose) for pose in poses], []
        assert np.abs(image[-1].astype(int) - shots[-1].colour).mean() < 8
        for x, y, yaw in poses:
            turn = OPTICAL_FROM_BODY @ (world @ SENSOR.mount._replace(yaw=yaw).rotation()).T
            extrinsics.append(np.column_stack([turn, -turn @ world @ (x, y, SENSOR.z) * unit]))
        lenses = [[[s.fx, 0, s.cx], [0, s.fy, s.cy], [0, 0, 1]] for s in shots]
        depth = np.float32([shot.image * unit / 1000 for shot in shots])
        return SimpleNamespace(
            depth=depth, intrinsics=np.float32(lenses), extrinsics=np.float32(extrinsics)
        )


def test_a_rendered_video_gives_back_its_scale_mount_and_drive(recipe, tmp_path):
    eye = camera()
    with av.open(tmp_path / "dog.mp4", "w") as file:
        stream = file.add_stream("mpeg4", 8, width=128, height=96, bit_rate=2_000_000)
        for index in range(44):
            frame = av.VideoFrame.from_ndarray(eye.shoot(0, pose_at(index / 8)).colour, "rgb24")
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    clips = list(video_clips(tmp_path / "dog.mp4", CATEGORIES["dog"], KnownGeometry()))
    assert_examples_follow_the_arc(clips)
    assert np.allclose(clips[0].frames[-1].reading.mount, SENSOR.mount, atol=0.01)
    lessons = write_lessons(tmp_path / "lessons", clips, recipe.eyes)
    assert np.allclose(lessons.bulks, CATEGORIES["dog"].bulk)
    assert lessons.pools_cm.min() < 0 < lessons.pools_cm[:, 1, 18].max()


def test_what_is_not_video_is_refused(tmp_path):
    (tmp_path / "notes.mp4").write_text("not video")
    for name in ("notes.mp4", "absent.mp4"):
        with pytest.raises(InputError, match=name):
            list(video_clips(tmp_path / name, CATEGORIES["cat"], KnownGeometry()))


def test_no_track_crosses_a_jump_in_pose_or_time():
    times = np.arange(40) * 0.2 + 5 * (np.arange(40) >= 30)
    poses = np.column_stack([0.1 * np.arange(40), 3 * (np.arange(40) >= 10), np.zeros(40)])
    poses[20:, 2] = 2.0
    assert [len(track.times_s) for track in unbroken_tracks(times, poses, 1.0, 1.0)] == [10] * 4
