"""ROS colour images as arrays. It takes the messages of rclpy and rosbags alike."""

import io
from typing import Any

import numpy as np
from PIL import Image

from cedrnav_core.sensing.depth import MAX_PIXELS
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.support.compiled import Array

COLOUR_WITHIN_S = 0.2  # of the depth image that it goes with
# The channels of a pixel, and where red, green and blue are among them.
_LAYOUTS = {
    "rgb8": (3, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
    "mono8": (1, [0, 0, 0]),
}


def colour_of(message: Any) -> Array:
    """From an `Image` or a `CompressedImage`."""
    try:
        if not hasattr(message, "encoding"):
            image = Image.open(io.BytesIO(bytes(message.data)), formats=["JPEG", "PNG"])
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"it has over {MAX_PIXELS:,} pixels")
            return np.asarray(image.convert("RGB"))
        if message.encoding not in _LAYOUTS:
            raise Untrusted(
                f"encoding {message.encoding} is not colour; give {', '.join(_LAYOUTS)}"
            )
        channels, order = _LAYOUTS[message.encoding]
        rows = np.asarray(message.data).reshape(message.height, message.step)
        pixels = rows[:, : message.width * channels].reshape(
            message.height, message.width, channels
        )
        return pixels[..., order]
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise Untrusted(f"the colour image cannot be read ({error})") from error
