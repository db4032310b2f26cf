"""Unitree Go2 with a MID-360 and FAST-LIO; robot:=go2_cargo for cargo."""

from cedrnav_ros.launching import describe


def generate_launch_description():
    return describe("go2")
