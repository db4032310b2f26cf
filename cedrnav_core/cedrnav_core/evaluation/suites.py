"""What `--world` can name: a generated suite, a map_server YAML, or a BARN checkout."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.evaluation.mismatch import CONDITIONS, mismatch_task
from cedrnav_core.sim import barn, rooms, scenes
from cedrnav_core.sim.floor_plan import floor_plan_task, read_floor_plan
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.sim.sensors import Noise
from cedrnav_core.sim.tasks import Task, field_task, room_task
from cedrnav_core.support.errors import InputError, suggest
from cedrnav_core.support.limits import check_count

DEFAULT_EPISODES = 100
MAX_EPISODES = 100_000
REAL_NOISE = Noise(range_m=0.01, dropout_share=0.02, drift_share=0.01, sway_rad=0.04)

MakeTask = Callable[[np.random.Generator, Robot], Task]
_clutter = partial(room_task, side_in_radii=rooms.CLUTTER_SIDE_IN_RADII)
# As in the paper: perfect sensing, and success on reaching the goal.
_IDEAL: dict[str, MakeTask] = {
    "clutter": _clutter,
    "open": partial(room_task, side_in_radii=rooms.OPEN_SIDE_IN_RADII),
    "traps": partial(_clutter, concave_share=1 / 3),
    "cylinders": field_task,
}
# With noise and drift; the robot must stop at the goal and say so.
_REAL: dict[str, MakeTask] = {
    "robots": _clutter,
    "doors": partial(scenes.gap_task, spare_m=scenes.DOOR_SPARE_M),
    "squeezes": partial(scenes.gap_task, spare_m=0.08),
    "detours": partial(scenes.gap_task, spare_m=None, detour=True),
    "sealed": partial(scenes.gap_task, spare_m=None),
    "aisles": scenes.aisles_task,
    "people": scenes.people_task,
    "head_on": scenes.head_on_task,
    "heights": scenes.heights_task,
    "mismatch": mismatch_task,
    **{f"mismatch:{name}": partial(mismatch_task, condition=name) for name in CONDITIONS},
}


@dataclass(frozen=True)
class Suite:
    name: str
    episodes: int
    task: Callable[[int], Task]
    realistic: bool
    seed: int


def open_suite(world: str, robot: Robot, episodes: int | None = None, seed: int = 0) -> Suite:
    """By default, every BARN world or 100 generated tasks."""
    check_count("--episodes", episodes, MAX_EPISODES)
    generator(Purpose.EVALUATION, seed)  # refuses a bad seed before any work
    name, path, suites = world.lower(), Path(world).expanduser(), _IDEAL | _REAL
    if name in suites:
        make = suites[name]
    elif path.is_file() or (path / "map.yaml").is_file():
        plan = read_floor_plan(path if path.is_file() else path / "map.yaml")
        name, make = world, partial(floor_plan_task, plan=plan)
    elif path.is_dir():
        files = barn.find_worlds(path)
        count = min(episodes or len(files), len(files))
        spread = [files[index * len(files) // count] for index in range(count)]
        return Suite("BARN", count, lambda index: barn.read_task(spread[index]), False, seed)
    else:
        raise InputError(
            f"--world: {world}: no such suite, file or folder; {suggest(name, suites)}"
        )

    def task(index: int) -> Task:
        return make(generator(Purpose.EVALUATION, seed, index), robot)

    return Suite(name, episodes or DEFAULT_EPISODES, task, name not in _IDEAL, seed)
