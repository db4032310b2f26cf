"""The released DRL-DCLP network as a `Policy`, run by TensorFlow from the authors' own graph.

DCLP names your checkout of shanzewang/EIT-Robot-Learning-Lab_Navigation-Group on GitHub, at the
branch DRL-DCLP-Tensorflow.
"""

import math
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf
from sectors import nearest_by_sector

from cedrnav_core import Robot
from cedrnav_core.geometry.footprint import extents, unit_vectors
from cedrnav_core.geometry.planar import Twist
from cedrnav_core.policy.protocol import Observation
from cedrnav_core.support.compiled import Array

CHECKPOINT = Path(os.environ["DCLP"]) / "network/configback540GMMdense101lambda0-100"
SECTORS, RANGE_MAX_M = 90, 15.0
TRAINED_ACCELS = (5.0, math.tau)
# Its x axis points to the robot's right, so its first sector is straight behind.
_DIRECTIONS = unit_vectors((np.arange(SECTORS) + 0.5) * math.tau / SECTORS - math.pi / 2)


@cache
def _network() -> Callable[[Array], Array]:
    """From an observation to four components, each a log weight, a mean and a spread."""
    one_thread = tf.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=-1)
    session = tf.Session(graph=tf.Graph(), config=one_thread)
    with session.graph.as_default():
        tf.train.import_meta_graph(f"{CHECKPOINT}.meta").restore(session, str(CHECKPOINT))
    return session.make_callable("main/pi/Reshape_3:0", ["Placeholder:0"])


class Dclp:
    """It knows only bodies that are as wide to the left as to the right, so it gets the wider."""

    def __init__(self, robot: Robot) -> None:
        front, rear, left, right = extents(robot.footprint.shape())
        drive = robot.limits.drive()
        self._body_m = np.tile([front, rear, max(left, right)], (SECTORS, 1))
        self._speeds = np.array([drive.v_max, drive.w_max])
        self._accels = np.minimum([drive.accel, drive.angular_accel], TRAINED_ACCELS)
        self._network, self._rng = _network(), np.random.default_rng(0)

    def act(self, observation: Observation) -> Twist:
        ranges_m = np.hypot(*nearest_by_sector(observation.points_m, SECTORS).T)
        sectors = np.column_stack([_DIRECTIONS, np.minimum(ranges_m, RANGE_MAX_M), self._body_m])
        (x, y), velocity = observation.goal_m, np.array(observation.velocity)
        goal = (math.hypot(x, y), math.atan2(y, x))
        inputs = np.concatenate([sectors.ravel(), goal, velocity, self._speeds, self._accels])
        components = self._network(inputs[None])[0]
        # As in the authors' tests: draw a component by its weight, and take its mean.
        drawn = np.argmax(components[:, 0] + self._rng.gumbel(size=len(components)))
        wish, reach = np.tanh(components[drawn, 1:3]) * self._speeds, 0.2 * self._accels
        v, w = np.clip(wish, velocity - reach, velocity + reach).tolist()
        return v, w
