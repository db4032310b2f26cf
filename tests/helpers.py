"""Small worlds, robots and drives that tests share."""

import math
from dataclasses import dataclass, field

import numpy as np
import shapely
from hypothesis import strategies as st

from cedrnav_core import Navigator, Robot, Scan, load_robot
from cedrnav_core.geometry.footprint import circle, polygon, rectangle, unit_vectors
from cedrnav_core.geometry.planar import points_to_outer
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.sim.blocks import NO_BLOCKS
from cedrnav_core.sim.flaws import NO_FLAWS, Flaws
from cedrnav_core.sim.sensors import Noise
from cedrnav_core.sim.simulation import Simulation
from cedrnav_core.sim.world import build_world, segments

seeds = st.integers(0, 2**31)
extents = st.floats(0.1, 0.9)
rectangles = st.builds(rectangle, extents, extents, extents, extents)
stars = st.lists(extents, min_size=4, max_size=9).map(
    lambda radii: polygon(
        unit_vectors(np.arange(len(radii)) * math.tau / len(radii)) * np.c_[radii]
    )
)
footprints = st.one_of(rectangles, extents.map(circle), stars)
ORIGIN = (0.0, 0.0, 0.0)


def shapely_core(footprint, pose=ORIGIN):
    """The footprint before its rounding."""
    corners = points_to_outer(pose, footprint.corners_m)
    return shapely.Point(corners[0]) if len(corners) == 1 else shapely.Polygon(corners)


def box(x0, y0, x1, y1):
    return segments(np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float))


def room(*parts, half_m=6.0):
    return build_world(box(-half_m, -half_m, half_m, half_m), *parts)


def wall_with_gap(x, low_y, high_y):
    return box(x, -6, x + 0.1, low_y), box(x, high_y, x + 0.1, 6)


def robot(**changes):
    limits = {"v_max": 1.0, "w_max": 1.57, "v_reverse": 0.4, "accel": 1.5, "angular_accel": 3.0}
    spec = {"footprint": {"front": 0.35, "rear": 0.35, "left": 0.155, "right": 0.155}}
    return Robot.model_validate(spec | changes | {"limits": limits | changes.get("limits", {})})


def navigator_for(body, policy="go2", **options):
    """A shipped policy on a robot of about its size."""
    return Navigator(body, MixturePolicy.load(policy), **options)


def shipped(name, **options):
    return navigator_for(load_robot(name), name, **options)


def ring_scan(range_m=4.0, beams=720, **fields):
    return Scan(np.full(beams, range_m), -math.pi, math.tau / beams, 0.05, 20.0, **fields)


@dataclass
class Constant:
    """A policy that always wants the same, whatever is in the way."""

    v: float
    w: float = 0.0

    def act(self, observation):
        return self.v, self.w


@dataclass
class Drive:
    """A closed loop that fails on any contact. `actual` is the robot, if not as declared."""

    navigator: Navigator
    world: object = field(default_factory=room)
    start: tuple = ORIGIN
    noise: Noise = field(default_factory=Noise)
    blocks: object = field(default_factory=NO_BLOCKS.copy)
    actual: Robot = None
    period_s: float = 0.2
    flaws: Flaws = NO_FLAWS

    def __post_init__(self):
        self.commands, self.poses = [], []
        self.enter(self.world)

    def enter(self, world):
        """Swap the world, while the robot stands."""
        before = getattr(self, "simulation", None)
        body, rng = self.actual or self.navigator.robot, np.random.default_rng(1)
        self.simulation = Simulation(
            world,
            body,
            before.pose if before else self.start,
            rng,
            self.noise,
            self.blocks,
            flaws=self.flaws,
        )
        self.simulation.t = before.t if before else 0.0

    def run(self, goal, seconds, until=("arrived", "blocked"), edit=dict, movers=lambda t: None):
        simulation = self.simulation
        for _ in range(round(seconds / self.period_s)):
            inputs = {
                "t": simulation.t,
                "scan": simulation.sense(movers(simulation.t)),
                "pose": simulation.odometry,
                "velocity": simulation.velocity,
                "goal": goal,
            }
            command = self.navigator.step(**edit(inputs))
            simulation.send(command[:2])
            simulation.advance(self.period_s)
            assert simulation.gap_m > 0, f"contact at {simulation.pose}"
            self.commands.append(command)
            self.poses.append(simulation.pose)
            if command.status in until and simulation.velocity == (0.0, 0.0):
                break
        return command

    def distance_to(self, place):
        return math.dist(self.simulation.pose[:2], place[:2])
