"""The core's navigator, driven by a visual model."""

import os
from pathlib import Path

import numpy as np

from cedrnav_core.embodiment.robot import Robot, load_robot
from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.policy.protocol import Observation, Sight
from cedrnav_core.sensing.readings import Depth
from cedrnav_core.support.errors import InputError
from cedrnav_core.visual.body import AVERAGE, camera_of
from cedrnav_core.visual.driving.correction import has_room
from cedrnav_core.visual.driving.policy import Settings, VisualPolicy
from cedrnav_core.visual.model.backbones import backbones
from cedrnav_core.visual.model.store import Model
from cedrnav_core.visual.space.unseen import SIDE, is_unseen


class VisualNavigator(Navigator):
    """It steps like any `Navigator`. The camera's `Depth` must carry its `colour`."""

    def __init__(
        self,
        robot: Robot,
        model: Model,
        shield: bool = True,
        memory: bool = True,
        odometry_mount: Mount | None = None,
        settings: Settings = Settings(),  # noqa: B008
    ) -> None:
        if not model.knows_risk:
            raise InputError("the model is not fine-tuned; finish with `cedrnav visual train`")
        if not (settings.pictures or model.recipe.outline):
            raise InputError("this model has no outline, so it needs its pictures; leave them on")
        if settings.pictures and backbones(model.recipe.eyes).channels != model.network.channels:
            raise InputError(
                "the model was trained on other backbones than those now under its names "
                f"({model.recipe.eyes.colour}, {model.recipe.eyes.depth}); put those back"
            )
        self.visual = VisualPolicy(model, robot, settings, shield, memory)
        self._load_everything(robot)
        super().__init__(robot, self.visual, shield, memory, odometry_mount, camera_of(robot)[1])

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        robot: Robot | str | os.PathLike[str],
        shield: bool = True,
        memory: bool = True,
        odometry_mount: Mount | None = None,
        settings: Settings = Settings(),  # noqa: B008
    ) -> "VisualNavigator":
        """One model serves every body, so the robot is given beside it."""
        robot = robot if isinstance(robot, Robot) else load_robot(robot)
        model = Model.load(Path(path).expanduser())
        return cls(robot, model, shield, memory, odometry_mount, settings)

    def reset(self) -> None:
        super().reset()
        self.visual.forget()

    def forget(self) -> None:
        super().forget()
        self.visual.forget()

    def set_footprint(self, footprint: object) -> None:
        super().set_footprint(footprint)
        self.visual.fit(self.robot)

    def _load_everything(self, robot: Robot) -> None:
        """So that nothing downloads or compiles once the robot is driving."""
        colour, origin = np.zeros((8, 8, 3), np.uint8), (0.0, 0.0, 0.0)
        floor = Depth(np.ones((32, 32)), 99, 99, 16, 16, None, 0, Mount(z=1, pitch=1.57), colour)
        sights = {camera_of(robot)[0]: Sight(floor, origin, 0.0)}
        self.visual.act(Observation(np.ones((1, 2)), (1.0, 0.0), (0.0, 0.0), origin, sights))
        has_room((0.0, 0.0), np.ones((1, 2)), AVERAGE, (0.0, 0.0))
        is_unseen(np.ones((SIDE, SIDE), bool), 0.0, 0.0)
