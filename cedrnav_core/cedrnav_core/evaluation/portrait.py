"""A picture of a robot as its YAML describes it."""

import math
import warnings
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon, Wedge

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.geometry.footprint import extents, outline
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.files import written_whole

_FORMATS = ("png", "svg", "pdf")


def draw_robot(robot: Robot, path: Path) -> None:
    kind = path.suffix[1:].lower()
    if kind not in _FORMATS:
        raise InputError(f"{path}: cannot draw that kind of file; end it in .png, .svg or .pdf")
    footprint = robot.footprint.shape()
    front, rear, left, right = extents(footprint)
    reach_m = 1.8 * max(footprint.turning_radius_m, *(math.hypot(s.x, s.y) for s in robot.sensors))
    figure = Figure(figsize=(6.5, 7.8), layout="constrained")
    axes = figure.subplots()
    # Seen from above, facing up the page: x runs up, and y to the left.
    axes.set(xlim=(reach_m, -reach_m), ylim=(-reach_m, reach_m), aspect="equal")
    axes.set(xlabel="← left      y (m)      right →", ylabel="← rear      x (m)      front →")
    axes.set_title(f"{_cut(robot.name, 40)}, from above", parse_math=False)
    axes.grid(alpha=0.25)
    sides = f"body: front {front:g}, rear {rear:g}, left {left:g}, right {right:g} m"
    axes.add_patch(
        Polygon(outline(footprint)[:, ::-1], fc="#c9ced6", ec="black", label=sides, zorder=2)
    )
    turning = f"turning circle: radius {footprint.turning_radius_m:.2f} m"
    axes.add_patch(Circle((0, 0), footprint.turning_radius_m, fill=False, ls=":", label=turning))
    axes.plot([left, 0, -right], [0, 0, 0], "k--+", ms=14, label="drive axis and centre", zorder=3)
    for index, (name, sensor) in enumerate(robot.sensors_by_name.items()):
        _draw_sensor(axes, name, sensor, reach_m * (0.85 - 0.03 * index), f"C{index}")
    for text in figure.legend(loc="outside lower center", frameon=False).get_texts():
        text.set_parse_math(False)
    with written_whole(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a letter that the font lacks is drawn as a box
        figure.savefig(scratch, format=kind, dpi=110)


def _cut(name: str, letters: int) -> str:
    return name if len(name) <= letters else f"{name[: letters - 1]}…"


def _draw_sensor(axes: Axes, name: str, sensor: Sensor, radius_m: float, colour: str) -> None:
    rotation, place = sensor.mount.rotation(), np.array([sensor.y, sensor.x])
    facing = rotation[1::-1, 0]
    middle_deg, half_deg = math.degrees(math.atan2(facing[1], facing[0])), sensor.fov_deg / 2
    label = f"sensor {_cut(name, 16)}: {sensor.fov_deg:g}° view"
    if abs(rotation[2, 0]) > 0.01:
        tilt_deg = math.degrees(math.asin(abs(rotation[2, 0])))
        label += f", looks {tilt_deg:.0f}° {'up' if rotation[2, 0] > 0 else 'down'}"
    label += ", upside down" if rotation[2, 2] < 0 else ""
    view = Wedge(tuple(place), radius_m, middle_deg - half_deg, middle_deg + half_deg)
    view.set(color=colour, alpha=0.18, label=label, zorder=2.5)
    axes.add_patch(view)
    axes.plot(*place, "o", color=colour, zorder=4)
    arrow = {"arrowstyle": "-|>", "color": colour, "lw": 2}
    axes.annotate(
        "", tuple(place + 0.35 * radius_m * facing), tuple(place), arrowprops=arrow, zorder=4
    )
