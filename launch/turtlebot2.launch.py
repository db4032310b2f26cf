"""TurtleBot2 with a Hokuyo; robot:=c1 to c4 picks a load."""

from cedrnav_ros.launching import describe


def generate_launch_description():
    return describe("turtlebot2")
