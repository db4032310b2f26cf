"""Clips from generated rooms. One body drives, with blunders; the expert labels for many."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from cedrnav_core.demos.expert import Guide, advise, slowness_grid
from cedrnav_core.evaluation.suites import REAL_NOISE
from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.grid import NOWHERE, UNREACHED, sample, travel_times
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S, Drive
from cedrnav_core.geometry.planar import Point, Pose, along_arc, length, to_local
from cedrnav_core.policy.protocol import Sight
from cedrnav_core.sensing.readings import Cloud
from cedrnav_core.sim.contact import move
from cedrnav_core.sim.free_space import cell_centres, clearance_grid, path_lengths
from cedrnav_core.sim.world import World, gap_to_world
from cedrnav_core.support.compiled import Array, kernel
from cedrnav_core.visual.body import Bulk, random_bulk, random_camera
from cedrnav_core.visual.data.clip import Clip, Example
from cedrnav_core.visual.history import is_key_frame
from cedrnav_core.visual.scenes.camera import Camera
from cedrnav_core.visual.scenes.rooms import SIDE_M, Room, training_room
from cedrnav_core.visual.scenes.textures import TRAINING_PATTERNS
from cedrnav_core.visual.trajectory import ACTION_S, ACTIONS, PACE

FRAMES_PER_ROOM = 100
_BODIES = 6
_LEGS, _STEPS_PER_LEG = 12, 120
_NO_READING = Cloud(())


class Expert:
    """The core's expert, for one body in one room."""

    def __init__(self, room: Room, bulk: Bulk) -> None:
        self.bulk, self.footprint, self.world = bulk, bulk.footprint(), room.solid_for(bulk)
        # Under the turning radius, so that a long body takes a gap that it fits head on.
        self.radius_m = (bulk.width_m / 2 + self.footprint.turning_radius_m) / 2
        self.clearance = clearance_grid(self.world, np.zeros(2), np.full(2, SIDE_M), 0.05, 1.5)
        self._slowness = slowness_grid(self.clearance, self.radius_m)

    def head_for(self, goal: Point) -> None:
        times = travel_times(self._slowness, goal, UNREACHED, NOWHERE)
        self.guide = Guide(goal, self._slowness, times)
        self.lengths = path_lengths(self.clearance, self.radius_m, goal)

    def example(self, frame: int, pose: Pose) -> Example | None:
        """None where this body could not be, or has no way to the goal."""
        if sample(self.lengths, pose[0], pose[1]) > 0.9 * UNREACHED:
            return None
        actions = _plan(self.world, self.guide, self.footprint, PACE, pose)
        goal_m = to_local(pose, *self.guide.goal)
        return Example(frame, self.bulk, goal_m, actions) if len(actions) else None


def room_clip(rng: np.random.Generator, frames: int = FRAMES_PER_ROOM) -> Clip:
    room = training_room(rng)
    bulks = [random_bulk(rng) for _ in range(_BODIES)]
    return film(rng, room, bulks, TRAINING_PATTERNS, frames)


def film(
    rng: np.random.Generator, room: Room, bulks: list[Bulk], patterns: tuple[str, ...], frames: int
) -> Clip:
    experts = [Expert(room, bulk) for bulk in bulks]
    sensor = random_camera(rng, experts[0].bulk)
    noise = replace(REAL_NOISE, sway_rad=REAL_NOISE.sway_rad * rng.random())
    camera, clip = Camera(room, sensor, patterns, noise, rng), Clip([], [])
    for index, sight in enumerate(islice(_wander(rng, experts), frames)):
        depth = replace(camera.shoot(sight.taken_s, sight.pose), mount=sensor.mount)
        clip.frames.append(sight._replace(reading=depth))
        clip.examples.extend(filter(None, (each.example(index, sight.pose) for each in experts)))
    return clip


def _wander(rng: np.random.Generator, experts: list[Expert]) -> Iterator[Sight]:
    """The first body drives from goal to goal. The last expert is given goals of its own."""
    driver, last, t = experts[0], None, 0.0
    roomy = driver.clearance.values > driver.footprint.turning_radius_m + 0.1
    places = cell_centres(driver.clearance, roomy)
    x, y = rng.choice(places).tolist()
    pose: Pose = (x, y, rng.uniform(-math.pi, math.pi))
    reached = path_lengths(driver.clearance, driver.radius_m, pose[:2]).values < UNREACHED
    goals, velocity = cell_centres(driver.clearance, reached & roomy), (0.0, 0.0)
    for _ in range(_LEGS):
        choices = rng.choice(goals, 3).tolist()
        goal = tuple(max(choices[:2], key=lambda place: math.dist(place, pose[:2])))
        for expert in experts:
            is_stray = expert is experts[-1] and expert is not driver
            expert.head_for(tuple(choices[2]) if is_stray else goal)
        blunder_rate, blunder_steps, veer = 0.15 * rng.random(), 0, 0.0
        for _ in range(_STEPS_PER_LEG):
            x, y = to_local(pose, *goal)
            if math.hypot(x, y) < 0.15:
                break
            if is_key_frame(sight := Sight(_NO_READING, pose, t), last):
                yield (last := sight)
            command = label = advise(driver.world, driver.guide, driver.footprint, PACE, pose)
            if blunder_steps <= 0 and rng.random() < blunder_rate:
                blunder_steps, veer = int(rng.integers(3, 12)), rng.normal(0, 0.5)
            if (blunder_steps := blunder_steps - 1) >= 0:
                bearing = math.atan2(y, x) + veer
                command = (PACE.v_max * max(math.cos(bearing), 0.0), 2 * bearing)
            scene = (driver.world, driver.footprint, PACE)
            moved = move(*scene, pose, velocity, command, CONTROL_PERIOD_S)
            if move(*scene, moved[0], moved[1], (0.0, 0.0), 0.5)[2] < 0.05:
                blunder_steps, moved = 0, move(*scene, pose, velocity, label, CONTROL_PERIOD_S)
            if moved[2] == 0:
                return
            pose, velocity, t = moved[0], moved[1], t + CONTROL_PERIOD_S


@kernel
def _plan(world: World, guide: Guide, footprint: Footprint, drive: Drive, pose: Pose) -> Array:
    """The expert's next actions; none if they would touch anything."""
    actions = np.zeros((ACTIONS, 2))
    for step in range(ACTIONS):
        if gap_to_world(world, footprint, pose, 0.1) < 0.01:
            return actions[:0]
        if step and length(guide.goal[0] - pose[0], guide.goal[1] - pose[1]) < 0.08:
            break
        v, w = advise(world, guide, footprint, drive, pose)
        actions[step, 0], actions[step, 1] = v, w
        pose = along_arc(pose, v * ACTION_S, w * ACTION_S)
    return actions
