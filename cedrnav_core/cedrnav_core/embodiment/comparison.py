"""Whether a policy trained for one robot suits another."""

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.footprint import edge_ranges
from cedrnav_core.geometry.polar import BEARINGS_RAD

_PADDING_M = 0.02  # Nav2 pads footprints by a centimetre, which moves a corner by a little more


def differences(trained_for: Robot, actual: Robot) -> list[str]:
    """The fields of the YAML that training depends on, and in which the two differ."""
    edges_m = [
        edge_ranges(robot.footprint.shape(), BEARINGS_RAD) for robot in (trained_for, actual)
    ]
    views = [
        [(s.x, s.y, s.yaw, s.fov_deg) for s in robot.sensors] for robot in (trained_for, actual)
    ]
    is_same = {
        "footprint": np.allclose(edges_m[0], edges_m[1], rtol=0.04, atol=_PADDING_M),
        "limits": trained_for.limits.drive() == actual.limits.drive(),
        "latency": trained_for.latency == actual.latency,
        "sensors": views[0] == views[1],
    }
    return [field for field, same in is_same.items() if not same]
