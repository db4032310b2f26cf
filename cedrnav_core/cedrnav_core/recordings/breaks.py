"""Where recorded odometry is not one drive."""

import numpy as np

from cedrnav_core.support.compiled import Array

LONGEST_GAP_S = 1.0


def breaks_in(times_s: Array, poses: Array, v_max: float, w_max: float) -> Array:
    """For each step between poses, whether the clock or the pose jumps."""
    spans_s, strides = np.diff(times_s), np.diff(poses, axis=0)
    turns_rad = np.abs(np.diff(np.unwrap(poses[:, 2])))
    return (
        (spans_s < 0)
        | (spans_s > LONGEST_GAP_S)
        | (np.hypot(*strides[:, :2].T) > 2 * v_max * spans_s + 0.3)
        | (turns_rad > 2 * w_max * spans_s + 0.6)
    )
