"""Any robot: give robot:=its.yaml."""

from cedrnav_ros.launching import describe


def generate_launch_description():
    return describe("generic")
