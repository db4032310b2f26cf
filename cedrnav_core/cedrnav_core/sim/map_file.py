"""A ROS map_server YAML and its image, as free and blocked cells."""

import os
import warnings
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

import numpy as np
from PIL import Image
from pydantic import BeforeValidator, Field, model_validator

from cedrnav_core.embodiment.quantities import between
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError, brief
from cedrnav_core.support.yaml_file import Number, Section, fold_case, read_yaml, to_number

MAX_PIXELS = 64_000_000
_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "TIFF", "GIF")  # some others would start a program
_STRIP_PIXELS = 1_000_000


def _flag(given: Any) -> Any:
    return to_number(given) if isinstance(given, str) and given[:1].isdigit() else given


Share = Annotated[Number, between(0, 1, "", "write 65% as 0.65")]
Coordinate = Annotated[Number, between(-2e7, 2e7, "")]


class MapFile(Section):
    allows_unknown_keys = True  # as map_server does

    image: Annotated[str, Field(min_length=1, max_length=400)]
    resolution: Annotated[Number, between(0.001, 2, "m a cell", "write 5 cm as 0.05")]
    origin: tuple[Coordinate, Coordinate, Coordinate]
    negate: Annotated[bool, BeforeValidator(_flag)]
    occupied_thresh: Share
    free_thresh: Share
    mode: Annotated[Literal["trinary", "scale", "raw"], BeforeValidator(fold_case)] = "trinary"

    @model_validator(mode="after")
    def _check_thresholds(self) -> "MapFile":
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh: is above occupied_thresh; swap them")
        return self


def read_map(path: Path) -> tuple[MapFile, Array]:
    """With the free cells, as (columns along x, rows along y)."""
    spec = read_yaml(path, MapFile)
    image_path, name = (
        path.parent / os.path.expanduser(spec.image),
        PureWindowsPath(spec.image).name,
    )
    # Map savers write the path that they were given, which breaks when the map is moved.
    if not os.path.isfile(image_path) and os.path.isfile(path.parent / name):
        raise InputError(f"{path}: image: there is no {image_path}; write `image: {name}`")
    too_large = f"{path}: image: has over {MAX_PIXELS:,} pixels; crop it, or scale it down"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(image_path, formats=_FORMATS) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                free = _free_cells(image, spec)
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except Exception as error:  # damage surfaces from inside Pillow as almost anything
        raise InputError(
            f"{path}: image: cannot read {image_path} ({brief(error)}); "
            "name a whole PGM, PNG or BMP file, relative to the YAML"
        ) from error
    if not free.any():
        raise InputError(f"{path}: no cell is free; check `negate` and `free_thresh`")
    return spec, free


def _free_cells(image: Image.Image, spec: MapFile) -> Array:
    shades = np.arange(3 * 255 + 1) / 3
    if spec.mode == "raw":
        occupancy = shades / 100
    else:
        occupancy = shades / 255 if spec.negate else 1 - shades / 255
    is_free, free = occupancy <= spec.free_thresh, np.empty(image.size, bool)
    rows = _STRIP_PIXELS // image.width + 1
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if strip.mode.startswith("I"):  # 16 bits, which `convert` would clip
            strip = Image.fromarray((np.asarray(strip) >> 8).astype(np.uint8))
        red, green, blue, alpha = np.asarray(strip.convert("RGBA")).T
        sums = red.astype(np.uint16) + green + blue
        free[:, ::-1][:, top : top + rows] = is_free[sums] & (alpha == 255)
    return free
