from glob import glob
from xml.etree import ElementTree

from setuptools import find_packages, setup

setup(
    name="cedrnav_ros",
    version=ElementTree.parse("package.xml").findtext("version"),
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/cedrnav_ros"]),
        ("share/cedrnav_ros", ["package.xml"]),
        ("share/cedrnav_ros/launch", glob("launch/*.launch.py")),
        ("share/cedrnav_ros/config", glob("config/*.yaml")),
        ("share/cedrnav_ros/rviz", glob("rviz/*.rviz")),
    ],
    entry_points={
        "console_scripts": [
            "policy_node = cedrnav_ros.node:policy_node",
            "controller_server = cedrnav_ros.node:controller_server",
            "kobuki_bridge = cedrnav_ros.bridges.kobuki:main",
            "go2_bridge = cedrnav_ros.bridges.go2:main",
            "k1_bridge = cedrnav_ros.bridges.k1:main",
            "twist_bridge = cedrnav_ros.bridges.twist:main",
            "recast_bag = cedrnav_core.cli.main:recast_bag",
            "simulator = cedrnav_ros.sim.node:main",
        ]
    },
)
