"""Booster K1 with its stereo camera."""

from cedrnav_ros.launching import describe


def generate_launch_description():
    return describe("k1")
