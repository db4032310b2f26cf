"""A robot's sensors together: which reading is whose, and its sweep."""

import math
from collections.abc import Mapping

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Mount, Sensor
from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.planar import Pose
from cedrnav_core.sensing.cloud import cloud_sweep
from cedrnav_core.sensing.depth import depth_cloud
from cedrnav_core.sensing.laser import Projection, laser_sweep, layout_of, projection
from cedrnav_core.sensing.readings import (
    Cloud,
    Depth,
    Digest,
    Reading,
    Scan,
    Untrusted,
    fingerprint,
)
from cedrnav_core.sensing.skew import deskewed
from cedrnav_core.sensing.sweep import Sweep, new_own_evidence, without_own_parts
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import suggest

Readings = Reading | Mapping[str, Reading] | None
_TYPE_NAMES = {Scan: "laser", Cloud: "cloud", Depth: "depth"}


class Sensors:
    def __init__(self, robot: Robot) -> None:
        self.by_name = robot.sensors_by_name
        self._mounts = {name: sensor.mount for name, sensor in self.by_name.items()}
        self._heights_m = (robot.step_height, robot.height)
        self._own_evidence = {name: new_own_evidence() for name in self.by_name}

    def named(self, readings: Readings) -> Mapping[str, Reading]:
        """A lone reading belongs to the first sensor of its type, or else to the first of all."""
        if isinstance(readings, Reading):
            kind = _TYPE_NAMES.get(type(readings))
            same_type = (name for name, sensor in self.by_name.items() if sensor.type == kind)
            return {next(same_type, next(iter(self.by_name))): readings}
        if readings is None:
            return {}
        if not isinstance(readings, Mapping):
            raise Untrusted("give a Scan, Cloud or Depth, or a dict of them by sensor name")
        for name in readings:
            if name not in self.by_name:
                raise Untrusted(f"no sensor is named '{name}'; {suggest(str(name), self.by_name)}")
        return {name: reading for name, reading in readings.items() if reading is not None}

    def sweep(self, name: str, reading: Reading, footprint: Footprint) -> Sweep:
        if not isinstance(reading, Reading):
            raise Untrusted(f"{name}: give a Scan, Cloud or Depth")
        if isinstance(reading, Scan) or reading.digest is None:
            sweep = self._whole_sweep(name, reading, footprint)
        elif isinstance(kept := reading.digest.sweep, str):
            raise Untrusted(kept)
        else:
            sweep = kept._replace(points_m=kept.points_m.copy(), reach_m=kept.reach_m.copy())
        sweep = without_own_parts(sweep, footprint, self._own_evidence[name])
        if len(sweep.points_m) == 0 and sweep.reach_m.max() < footprint.turning_radius_m:
            raise Untrusted(f"{name}: cannot see: every return is inside the robot; is it covered?")
        return sweep

    def deskewed(self, name: str, scan: Scan, sweep: Sweep, began: Pose) -> Sweep:
        """`began` is the robot's pose at the first beam, as seen from that at the last."""
        mount = self._mount(name, self.by_name[name], scan)
        return deskewed(sweep, layout_of(scan, mount).earliness, began)

    def digest(self, name: str, reading: Cloud | Depth, footprint: Footprint) -> Digest:
        try:
            return Digest(self._whole_sweep(name, reading, footprint), fingerprint(reading))
        except Untrusted as error:
            return Digest(str(error), 0)

    def for_many(self, name: str, scan: Scan) -> tuple[Projection, Array, Array]:
        """For a kernel that sweeps many scans like this one: `projection`, and `own_evidence`."""
        mount = self._mount(name, self.by_name[name], scan)
        return *projection(scan, mount, self._heights_m), self._own_evidence[name]

    def _whole_sweep(self, name: str, reading: Reading, footprint: Footprint) -> Sweep:
        """With the robot's own parts still in it."""
        sensor = self.by_name[name]
        try:
            mount = self._mount(name, sensor, reading)
            if isinstance(reading, Scan):
                return laser_sweep(reading, mount, self._heights_m)
            cloud, top_rad = _as_cloud(reading, sensor)
            return cloud_sweep(cloud, sensor, mount, footprint, self._heights_m, top_rad)
        except (Untrusted, TypeError, ValueError, OverflowError) as error:
            raise Untrusted(f"{name}: {error}") from error

    def _mount(self, name: str, sensor: Sensor, reading: Reading) -> Mount:
        if reading.mount is not None:
            mount = Mount(*map(float, reading.mount))
            if not math.isfinite(sum(mount)) or max(map(abs, mount)) > 100:
                raise Untrusted("its mount is not finite, or not in metres and radians")
            return mount
        if isinstance(reading, Scan) and sensor.type != "laser":
            return self._mounts[name]._replace(roll=0.0, pitch=0.0)  # flattened, so level already
        return self._mounts[name]


def _as_cloud(reading: Cloud | Depth, sensor: Sensor) -> tuple[Cloud, float | None]:
    if isinstance(reading, Depth):
        return depth_cloud(reading), math.atan2(reading.cy, reading.fy)
    return reading, math.radians(sensor.elevation_deg[1]) if sensor.elevation_deg else None
