"""Simulated lasers, 3-D lidars and depth cameras."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from cedrnav_core.embodiment.sensor import Mount, Sensor
from cedrnav_core.geometry.planar import Pose, Twist, along_arc, compose
from cedrnav_core.sensing.readings import Cloud, Depth, Reading, Scan
from cedrnav_core.sim.blocks import at_height, cast_in_space, with_blocks
from cedrnav_core.sim.flaws import NO_FLAWS, Flaws
from cedrnav_core.sim.raycast import Fan, cast, fan
from cedrnav_core.sim.world import World
from cedrnav_core.support.compiled import Array, floats

CLOUD_POINTS = 20_000
_COLUMNS = fan(math.tau, 2880, offset_rad=math.pi / 2880)
_POOL = 2**20
_PARTS_OF_A_SWEEP = 24


@dataclass(frozen=True)
class Noise:
    range_m: float = 0.0  # one standard deviation
    dropout_share: float = 0.0  # of beams, which read 0
    drift_share: float = 0.0  # of distance and of turning
    sway_rad: float = 0.0  # a gait's pitch and roll, which lidars and cameras feel


class SimulatedSensor:
    """With `flat`, a 3-D sensor gives a laser scan of everything in the robot's way instead."""

    def __init__(
        self,
        sensor: Sensor,
        world: World,
        blocks: Array,
        flat: bool,
        noise: Noise,
        rng: np.random.Generator,
        flaws: Flaws = NO_FLAWS,
    ) -> None:
        self._sensor, self._blocks, self._noise, self._rng = sensor, blocks, noise, rng
        self._type, self._flaws = "laser" if flat else sensor.type, flaws
        self._fan = fan(math.radians(sensor.fov_deg), sensor.beams)
        rotation = sensor.mount.rotation()
        self._heading_rad = math.atan2(rotation[1, 0], rotation[0, 0])
        self._upside_down = sensor.type == "laser" and rotation[2, 2] < 0
        is_laser = sensor.type == "laser"
        self._world = with_blocks(world, blocks, at_height(blocks, sensor.z)) if is_laser else world

    def read(
        self, t: float, pose: Pose, movers: World | None, velocity: Twist = (0.0, 0.0)
    ) -> Reading:
        sensor = self._sensor
        if self._type == "laser":
            scan = self._scan(pose, movers, velocity)
            return scan if self._flaws is NO_FLAWS else self._flaws.spoilt(scan, self._rng)
        if self._type == "cloud":
            first = self._rng.integers(3 * CLOUD_POINTS)
            directions = floats(_lidar_directions(sensor)[:, first : first + CLOUD_POINTS])
            ranges_m = self._cast_in_space(t, pose, directions, movers)
            return Cloud((directions * ranges_m).T.astype(np.float32))
        directions, rows, focal = _pixel_directions(sensor)
        image_mm = (1000 * self._cast_in_space(t, pose, directions, movers)).astype(np.uint16)
        return Depth(
            image_mm.reshape(rows, -1), focal, focal, (sensor.beams - 1) / 2, (rows - 1) / 2
        )

    def _scan(self, pose: Pose, movers: World | None, velocity: Twist) -> Scan:
        """The last beam is taken now, and earlier ones from where the robot was then."""
        sensor, sweep_s = self._sensor, self._flaws.sweep_s
        ranges_m = self._ranges(pose, movers)
        for part in range(_PARTS_OF_A_SWEEP if sweep_s else 0):
            beams = slice(*(len(ranges_m) * k // _PARTS_OF_A_SWEEP for k in (part, part + 1)))
            ago_s = sweep_s * (1 - (part + 0.5) / _PARTS_OF_A_SWEEP)
            then = along_arc(pose, -velocity[0] * ago_s, -velocity[1] * ago_s)
            ranges_m[beams] = self._ranges(then, movers)[beams]
        first_rad, step_rad = self._fan.first_rad, self._fan.step_rad
        if self._upside_down:
            first_rad = -first_rad - step_rad * (len(ranges_m) - 1)
        return Scan(
            self._measured(ranges_m),
            first_rad,
            step_rad,
            sensor.range_min,
            sensor.range_max,
            time_increment=sweep_s * self._flaws.times_beams / (len(ranges_m) - 1),
        )

    def _ranges(self, pose: Pose, movers: World | None) -> Array:
        placed = compose(pose, (self._sensor.x, self._sensor.y, self._heading_rad))
        ranges_m = self._cast(placed, self._fan, movers)
        return ranges_m[::-1] if self._upside_down else ranges_m

    def _cast(self, pose: Pose, beams: Fan, movers: World | None) -> Array:
        ranges_m = cast(self._world, pose, beams, self._sensor.range_max)
        if movers is None:
            return ranges_m
        return np.minimum(ranges_m, cast(movers, pose, beams, self._sensor.range_max))

    def _cast_in_space(
        self, t: float, pose: Pose, directions: Array, movers: World | None
    ) -> Array:
        sensor, sway_rad = self._sensor, self._noise.sway_rad
        sway = Mount(roll=sway_rad / 2 * math.sin(5.3 * t), pitch=sway_rad * math.sin(11 * t))
        x, y, z = (sway.rotation() @ sensor.mount[:3]).tolist()
        placed = compose(pose, (x, y, 0.0))
        walls_m = self._cast(placed, _COLUMNS, movers)
        rotation = sway.rotation() @ sensor.mount.rotation()
        ranges_m = cast_in_space(walls_m, _COLUMNS, self._blocks, placed, z, rotation, directions)
        ranges_m[ranges_m > min(sensor.range_max, 65.0)] = 0
        return self._measured(ranges_m)

    def _measured(self, ranges_m: Array) -> Array:
        blind = ranges_m < self._sensor.range_min
        if self._noise.range_m or self._noise.dropout_share:
            normal, uniform = _draws(len(ranges_m))
            start = self._rng.integers(_POOL)
            ranges_m += self._noise.range_m * normal[start : start + len(ranges_m)]
            blind |= uniform[start : start + len(ranges_m)] < self._noise.dropout_share
        ranges_m[blind] = 0
        return ranges_m


@cache
def _draws(count: int) -> tuple[Array, Array]:
    """Noise is read from a random place in one long draw: drawing anew costs more than casting."""
    rng = np.random.default_rng(0)
    return rng.standard_normal(_POOL + count, np.float32), rng.random(_POOL + count, np.float32)


@cache
def _lidar_directions(sensor: Sensor) -> Array:
    """Scattered evenly over the view, and different in each frame, like a Livox's."""
    index = np.arange(4 * CLOUD_POINTS)
    low, high = np.radians(sensor.elevation_deg or (-15, 15))
    azimuth = (index * 0.7548776662 % 1 - 0.5) * math.radians(sensor.fov_deg)
    elevation = low + index * 0.5698402910 % 1 * (high - low)
    flat = np.cos(elevation)
    return np.array([flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)])


@cache
def _pixel_directions(sensor: Sensor) -> tuple[Array, int, float]:
    """Each pixel's direction with x = 1, the number of rows, and the focal length in pixels."""
    focal = sensor.beams / 2 / math.tan(math.radians(sensor.fov_deg) / 2)
    rows = sensor.beams * 3 // 4
    if sensor.elevation_deg is not None:
        rows = round(2 * focal * math.tan(math.radians(np.ptp(sensor.elevation_deg)) / 2))
    up, left = (np.mgrid[rows - 1 : -1 : -1, sensor.beams - 1 : -1 : -1]).reshape(2, -1)
    offsets = np.array([left - (sensor.beams - 1) / 2, up - (rows - 1) / 2]) / focal
    return np.vstack([np.ones(len(up)), offsets]), rows, focal
