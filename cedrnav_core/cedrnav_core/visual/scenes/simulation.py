"""The core's simulation, with its camera rendered."""

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.planar import Pose
from cedrnav_core.sensing.readings import Reading
from cedrnav_core.sim.flaws import NO_FLAWS, Flaws
from cedrnav_core.sim.sensors import Noise
from cedrnav_core.sim.simulation import Simulation
from cedrnav_core.sim.world import World
from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import camera_of
from cedrnav_core.visual.scenes.camera import Camera
from cedrnav_core.visual.scenes.rooms import Room
from cedrnav_core.visual.scenes.textures import EVALUATION_PATTERNS


class RenderedSimulation(Simulation):
    """The camera sees the room, in textures that training never shows, but no movers."""

    def __init__(
        self,
        world: World,
        robot: Robot,
        pose: Pose,
        rng: np.random.Generator,
        noise: Noise,
        blocks: Array,
        flat_scans: bool = False,
        flaws: Flaws = NO_FLAWS,
    ) -> None:
        super().__init__(world, robot, pose, rng, noise, blocks, flat_scans, flaws)
        self._name, sensor = camera_of(robot)
        del self._sensors[self._name]
        self._camera = Camera(Room(world, blocks), sensor, EVALUATION_PATTERNS, noise, rng)

    def sense(self, movers: World | None = None) -> dict[str, Reading]:
        return {**super().sense(movers), self._name: self._camera.shoot(self.t, self.pose)}
