"""A room with a table and a kerb, and a camera that drives an arc through it."""

import numpy as np

from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.geometry.planar import along_arc
from cedrnav_core.sim import rooms
from cedrnav_core.sim.sensors import Noise
from cedrnav_core.visual.scenes.camera import Camera
from cedrnav_core.visual.scenes.rooms import Room
from cedrnav_core.visual.scenes.textures import TRAINING_PATTERNS

SENSOR = Sensor(type="depth", z=0.55, pitch=0.25, fov_deg=90, beams=128, range_max=12)
START, SPEED, TURN_RATE = (1.0, 4.0, 0.0), 0.9, 0.15
TABLE, KERB = (3.0, 4.7, 0, 0.3, 0.4, 0.6, 0.68), (3.0, 3.3, 0, 0.15, 0.4, 0, 0.15)
ROOM = Room(rooms.room(np.random.default_rng(0), 8.0, obstacles=0), np.array([TABLE, KERB]))


def camera(noise=Noise()):  # noqa: B008
    return Camera(ROOM, SENSOR, TRAINING_PATTERNS, noise, np.random.default_rng(0))


def pose_at(t):
    return along_arc(START, SPEED * t, TURN_RATE * t)


def assert_examples_follow_the_arc(clips):
    """At the model's pace the speed is 0.6 m/s, and the curvature is as driven."""
    examples = [example for clip in clips for example in clip.examples]
    assert len(examples) >= 8
    actions, goals = np.array([e.actions for e in examples]), np.array([e.goal_m for e in examples])
    assert np.allclose(actions, (0.6, 0.6 * TURN_RATE / SPEED), atol=0.01)
    radius = SPEED / TURN_RATE
    assert np.allclose(np.hypot(goals[:, 0], goals[:, 1] - radius), radius, atol=0.05)
    assert np.isclose(np.hypot(*goals[0]), 0.6 * 3.2, atol=0.05)
