"""Lessons from generated rooms, in files of a few rooms each, so that collection resumes."""

from pathlib import Path

from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.support.progress import progress
from cedrnav_core.visual.data.demonstrate import room_clip
from cedrnav_core.visual.data.prepare import write_lessons
from cedrnav_core.visual.model.recipe import MAX_COUNT, Recipe

ROOMS_PER_FILE = 10
_STREAMS = {"validation": 0, "pictured": 1, "outlined": 2}


def collect(folder: Path, recipe: Recipe, device: str = "cpu") -> list[Path]:
    """Returns the files to train on. Those that are there already are kept."""
    pictured = min(recipe.pictured_rooms, recipe.rooms) if recipe.outline else recipe.rooms
    counts = {"pictured": pictured, "outlined": recipe.rooms - pictured}
    jobs = [
        (kind, range(first, min(first + ROOMS_PER_FILE, count)))
        for kind, count in counts.items()
        for first in range(0, count, ROOMS_PER_FILE)
    ]
    return [_file(folder, recipe, *job, device) for job in progress(jobs, "collecting", len(jobs))]


def validation_file(folder: Path, recipe: Recipe, device: str = "cpu") -> Path:
    return _file(folder, recipe, "validation", range(min(recipe.rooms, ROOMS_PER_FILE)), device)


def _file(folder: Path, recipe: Recipe, kind: str, rooms: range, device: str) -> Path:
    path = folder / f"{kind}-{recipe.seed}-{rooms[0]}-{rooms[-1]}.safetensors"
    if not path.exists():
        first = _STREAMS[kind] * MAX_COUNT
        clips = (room_clip(generator(Purpose.TRAINING, recipe.seed, first + i)) for i in rooms)
        write_lessons(path, clips, None if kind == "outlined" else recipe.eyes, device)
    return path
