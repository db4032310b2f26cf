"""From nothing to a model, in one folder. Every stage keeps what is there already."""

from pathlib import Path

from cedrnav_core.support.errors import InputError
from cedrnav_core.visual.data.collect import collect
from cedrnav_core.visual.model.recipe import Recipe
from cedrnav_core.visual.model.store import Model
from cedrnav_core.visual.model.train import train

MODEL_FILE = "model.safetensors"
ABLATIONS = {"no_geometry": {"geometry": False}, "no_augmentation": {"augmented": False}}


def lessons_folder(folder: Path) -> Path:
    try:
        (folder / "lessons").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; choose another folder") from error
    return folder / "lessons"


def build(folder: Path, recipe: Recipe, device: str = "cpu", ablation: str | None = None) -> Path:
    """Collect, pretrain and fine-tune. Returns the model's file."""
    changed = recipe.model_copy(update=ABLATIONS.get(ablation or ""))
    output = folder / (f"{ablation}.safetensors" if ablation else MODEL_FILE)
    pretrained = folder / f"pretrained{'' if changed.geometry else '_no_geometry'}.safetensors"
    stages = [
        (pretrained, changed.model_copy(update={"augmented": True}), None),
        (output, changed, pretrained),
    ]
    for path, wanted, _ in stages:
        if path.exists() and Model.load(path).recipe != wanted:
            raise InputError(f"{path}: was made with other settings; repeat those, or move it away")
    if not output.exists():
        files = collect(lessons_folder(folder), recipe, device)
        for path, wanted, start in stages:
            if not path.exists():
                train(files, path, wanted, start is None, start, device)
    return output
