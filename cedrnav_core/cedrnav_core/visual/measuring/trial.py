"""One task of one world, for one robot, or for a random body of its own."""

from dataclasses import dataclass

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.evaluation.episode import Episode, drive
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.sim.tasks import Task
from cedrnav_core.support.errors import InputError, suggest
from cedrnav_core.visual.body import random_robot
from cedrnav_core.visual.driving.navigator import VisualNavigator
from cedrnav_core.visual.driving.policy import Settings
from cedrnav_core.visual.model.store import Model
from cedrnav_core.visual.scenes.gap import WIDTHS_M, gap_task, widened_robot
from cedrnav_core.visual.scenes.rooms import CLUTTER, clutter_task
from cedrnav_core.visual.scenes.simulation import RenderedSimulation


@dataclass(frozen=True)
class Trial:
    world: str  # a level of clutter, or one of the widened bodies before its gap
    robot: Robot | None = None
    shield: bool = False
    memory: bool = False
    settings: Settings = Settings()  # noqa: RUF009
    seed: int = 0

    def __post_init__(self) -> None:
        if self.world not in CLUTTER and self.world not in WIDTHS_M:
            raise InputError(f"--world: {self.world}: {suggest(self.world, [*CLUTTER, *WIDTHS_M])}")

    def setting(self, index: int) -> tuple[Robot, Task]:
        rng = generator(Purpose.EVALUATION, self.seed, index)
        if self.world in WIDTHS_M:
            robot = widened_robot(self.world)
            return robot, gap_task(rng, robot)
        robot = self.robot or random_robot(rng)
        return robot, clutter_task(rng, robot, self.world)

    def run(self, model: Model, index: int) -> Episode:
        """With noise, sway and drift; the robot must stop at the goal and say so."""
        robot, task = self.setting(index)
        navigator = VisualNavigator(robot, model, self.shield, self.memory, None, self.settings)
        rng = generator(Purpose.NOISE, self.seed, index)
        return drive(navigator, task, True, rng, simulator=RenderedSimulation)
