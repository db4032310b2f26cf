"""Depth images as point clouds."""

import math

import numpy as np

from cedrnav_core.sensing.readings import Cloud, Depth, Untrusted
from cedrnav_core.support.compiled import Array, kernel

MAX_PIXELS = 16_000_000
_TYPE_BY_ENCODING = {"16UC1": np.uint16, "mono16": np.uint16, "32FC1": np.float32}
_NOISE_M = 0.035  # always taking the very nearest pixel would pull every surface closer
_BLOCK_RAD = math.radians(0.6)


def depth_cloud(depth: Depth) -> Cloud:
    image = np.asarray(depth.image)
    in_metres = image.dtype.kind == "f"
    encoding = depth.encoding or (
        "32FC1" if in_metres else "16UC1" if image.itemsize > 1 else "8-bit"
    )
    if encoding not in _TYPE_BY_ENCODING or image.ndim != 2:
        raise Untrusted(
            f"a {encoding} image of shape {image.shape} is not depth; "
            f"give (rows, columns) as {', '.join(_TYPE_BY_ENCODING)}"
        )
    if in_metres != (encoding == "32FC1"):
        raise Untrusted(f"encoding {encoding} does not match the image's type, {image.dtype}")
    if image.size > MAX_PIXELS:
        raise Untrusted(f"the image has over {MAX_PIXELS:,} pixels; scale it down")
    fx, fy, cx, cy = lens = float(depth.fx), float(depth.fy), float(depth.cx), float(depth.cy)
    if not (fx > 1 and fy > 1 and math.isfinite(fx + fy + cx + cy)):
        raise Untrusted("fx, fy, cx and cy must be the camera's intrinsics, in pixels")
    image = np.require(image, _TYPE_BY_ENCODING[encoding], ["C", "A", "W", "E"])
    columns = min(max(int(fx * _BLOCK_RAD), 1), 8)
    return Cloud(_nearest_in_blocks(image, 1.0 if in_metres else 1e-3, lens, 2 * columns, columns))


@kernel
def _nearest_in_blocks(
    image: Array, unit_m: float, lens: tuple[float, float, float, float], rows: int, columns: int
) -> Array:
    """One point for each block of pixels, its nearest, so that nothing thin is skipped."""
    fx, fy, cx, cy = lens
    height, width = image.shape
    noise = np.float32(_NOISE_M / unit_m)
    points_m, count = np.empty((-(-height // rows) * -(-width // columns), 3), np.float32), 0
    nearest, at_row = np.empty(width, np.float32), np.zeros(width, np.int32)
    for top in range(0, height, rows):
        nearest[:] = np.inf
        for row in range(top, min(top + rows, height)):
            pixels = image[row]
            for column in range(width):
                value = np.float32(pixels[column])
                nearer = (value > 0) & (value < nearest[column] - noise)
                at_row[column] = row if nearer else at_row[column]
                nearest[column] = value if nearer else nearest[column]
        for left in range(0, width, columns):
            best = left
            for column in range(left + 1, min(left + columns, width)):
                best = column if nearest[column] < nearest[best] - noise else best
            forward_m = nearest[best] * unit_m
            points_m[count, 0], points_m[count, 1] = forward_m, forward_m * (cx - best) / fx
            points_m[count, 2] = forward_m * (cy - at_row[best]) / fy
            count += 1
    return points_m
