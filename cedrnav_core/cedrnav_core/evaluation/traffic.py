"""Robots and walkers that share a world, moved together."""

import math

import numpy as np

from cedrnav_core.geometry.footprint import outline
from cedrnav_core.geometry.planar import Pose, points_to_outer
from cedrnav_core.sim.contact import GAP_HORIZON_M
from cedrnav_core.sim.simulation import Simulation
from cedrnav_core.sim.walkers import WALKER_RADIUS_M, walk
from cedrnav_core.sim.world import World, build_world, discs, gap_to_world, segments
from cedrnav_core.support.compiled import Array

_SLICE_S = 0.025


class Traffic:
    """The first robot is the one being judged."""

    def __init__(self, robots: list[Simulation], walkers: Array) -> None:
        self._robots, self._walkers = robots, walkers.copy()

    def mover_poses(self) -> list[Pose]:
        walkers = [(x, y, 0.0) for x, y in self._walkers[:, :2].tolist()]
        return walkers + [robot.pose for robot in self._robots[1:]]

    def seen_by(self, robot: Simulation) -> World | None:
        parts = [discs(self._walkers[:, :2], WALKER_RADIUS_M)] if len(self._walkers) else []
        for other in self._robots:
            if other is not robot:
                parts.append(segments(points_to_outer(other.pose, outline(other.footprint))))
        return build_world(*parts) if parts else None

    def advance(self, duration_s: float) -> float:
        """The smallest gap that a robot left. A mover that nears a standing robot is to blame."""
        judged, alone = self._robots[0], len(self._robots) + len(self._walkers) == 1
        slices, smallest_m = 1 if alone else math.ceil(duration_s / _SLICE_S), GAP_HORIZON_M
        for _ in range(slices):
            for robot in self._robots:
                robot.advance(duration_s / slices)
                smallest_m = min(smallest_m, robot.gap_m)
            if alone:
                break
            walk(self._walkers, judged.footprint, judged.pose, duration_s / slices)
            movers = self.seen_by(judged)
            if movers is not None and any(np.any(robot.velocity) for robot in self._robots):
                smallest_m = gap_to_world(movers, judged.footprint, judged.pose, smallest_m)
            if smallest_m <= 0:
                return 0.0
        return smallest_m
