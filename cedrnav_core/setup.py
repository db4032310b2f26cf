"""For colcon. Pip uses the pyproject.toml at the root."""

from xml.etree import ElementTree

from setuptools import find_packages, setup

setup(
    name="cedrnav_core",
    version=ElementTree.parse("package.xml").findtext("version"),
    packages=find_packages(),
    package_data={
        "cedrnav_core": ["py.typed", "robots/*.yaml", "policies/*", "*/*.html", "*/bodies/*"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/cedrnav_core"]),
        ("share/cedrnav_core", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["cedrnav = cedrnav_core.cli.main:main"]},
    zip_safe=False,
)
