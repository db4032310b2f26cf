"""Clips from first-person video. Depth Anything 3 gives depth, trajectory and intrinsics.

Its lengths have no unit, so the ground is found, and the camera put at its category's height.
"""

import logging
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.rotation import angles_of
from cedrnav_core.policy.protocol import Sight
from cedrnav_core.sensing.readings import Depth
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError
from cedrnav_core.visual.body import Bulk
from cedrnav_core.visual.data.clip import Clip
from cedrnav_core.visual.data.hindsight import unbroken_tracks
from cedrnav_core.visual.extra import needs_extra
from cedrnav_core.visual.history import is_key_frame
from cedrnav_core.visual.space.ground import fit_ground

_PERIOD_S, _WINDOW = 0.25, 48
_FASTEST = 50.0, 3.0  # m/s and rad/s, of any category
_LONGEST_SIDE_PX = 504  # what the labeller works at
_OPTICAL_FROM_BODY = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0.0]])


class Category(NamedTuple):
    bulk: Bulk
    camera_z_m: float


# Our own estimates. The paper names seven of its eight categories, and gives no sizes.
CATEGORIES = {
    "person": Category(Bulk(0.35, 0.55, 1.75, 0.25), 1.6),
    "cat": Category(Bulk(0.5, 0.15, 0.3, 0.15), 0.22),
    "dog": Category(Bulk(0.9, 0.3, 0.65, 0.25), 0.55),
    "horse": Category(Bulk(2.4, 0.8, 2.6, 0.5), 2.3),
    "bicycle": Category(Bulk(1.8, 0.6, 1.8, 0.08), 1.4),
    "kart": Category(Bulk(1.9, 1.3, 1.0, 0.03), 0.85),
    "car": Category(Bulk(4.5, 1.85, 1.5, 0.12), 1.25),
}


class Labeller(Protocol):
    def inference(self, image: list[Array]) -> Any:
        """An object with `depth` (N, H, W), `intrinsics` (N, 3, 3) and `extrinsics` (N, 3, 4).

        Those take the world into each camera's optical frame.
        """
        ...


def depth_anything(name: str, device: str) -> Labeller:
    with needs_extra("pip install git+https://github.com/ByteDance-Seed/Depth-Anything-3"):
        from depth_anything_3.api import DepthAnything3
    try:
        return DepthAnything3.from_pretrained(name).to(device=device)
    except OSError as error:
        raise InputError(f"--labeller: cannot load {name}; check the name and network") from error


def video_clips(path: Path, category: Category, labeller: Labeller) -> Iterator[Clip]:
    frames = _decoded(path)
    while len(window := list(islice(frames, _WINDOW))) > 1:
        times_s, images = zip(*window, strict=True)
        labels = labeller.inference(list(images))
        if labels.extrinsics is None or labels.intrinsics is None:
            raise InputError("--labeller: gives no camera poses; choose an any-view model")
        sights = _placed(labels, times_s, images, category.camera_z_m)
        if not sights:
            logging.getLogger(__name__).warning("%s: no ground after %.0f s", path, times_s[0])
            continue
        poses = np.array([sight.pose for sight in sights])
        for track in unbroken_tracks(np.array(times_s), poses, *_FASTEST):
            kept: list[Sight] = []
            for sight in sights:
                is_on_track = track.times_s[0] <= sight.taken_s <= track.times_s[-1]
                if is_on_track and is_key_frame(sight, kept[-1] if kept else None):
                    kept.append(sight)
            yield track.clip(kept, category.bulk)


def _decoded(path: Path) -> Iterator[tuple[float, Array]]:
    with needs_extra():
        import av
    try:
        with (
            path.open("rb") as file,
            av.open(file, options={"protocol_whitelist": "file"}) as video,
        ):
            due_s = -math.inf
            for frame in video.decode(video=0):
                if frame.time is not None and frame.time >= due_s:
                    due_s = frame.time + _PERIOD_S - 1e-3
                    shrink = min(_LONGEST_SIDE_PX / max(frame.width, frame.height), 1)
                    size = round(frame.width * shrink), round(frame.height * shrink)
                    image = frame.reformat(*size, "rgb24").to_ndarray()
                    yield frame.time, np.rot90(image, round(frame.rotation / 90)).copy()
    except (av.FFmpegError, OSError, IndexError) as error:
        raise InputError(f"{path}: cannot be read as video ({error}); give an MP4") from error


def _placed(
    labels: Any, times_s: tuple[float, ...], images: tuple[Array, ...], camera_z_m: float
) -> list[Sight]:
    """Each frame with its pose on the ground and its mount above that; none without a ground."""
    turns = labels.extrinsics[:, :3, :3].transpose(0, 2, 1)
    places = -(turns @ labels.extrinsics[:, :3, 3:])[..., 0]
    axes = turns @ _OPTICAL_FROM_BODY
    axes, places = axes[0].T @ axes, (places - places[0]) @ axes[0]  # as the first camera sees them
    lenses = labels.intrinsics[:, [0, 1, 0, 1], [0, 1, 2, 2]].tolist()
    rows, columns = np.indices(labels.depth.shape[1:])[:, ::4, ::4]
    clouds = []
    for depth, (fx, fy, cx, cy), turn, place in zip(
        labels.depth, lenses, axes, places, strict=True
    ):
        rays = np.stack([np.ones(rows.shape), (cx - columns) / fx, (cy - rows) / fy], axis=-1)
        ahead = depth[::4, ::4]
        clouds.append((rays * ahead[..., None])[(ahead > 0) & (rows > cy)] @ turn.T + place)
    points = np.concatenate(clouds)
    unit = float(np.median(labels.depth))
    ground = fit_ground(points / unit, math.radians(50), 5.0, 0.01) if unit > 0 else None
    if ground is None:
        return []
    axes, places = ground.rotation() @ axes, ground.level(places / unit)
    if np.median(places[:, 2]) <= 0:
        return []
    scale = camera_z_m / np.median(places[:, 2])
    sights = []
    for i, (x, y, z) in enumerate((scale * places).tolist()):
        roll, pitch, yaw = angles_of(axes[i])
        image_m, mount = labels.depth[i] * np.float32(scale / unit), Mount(0, 0, z, roll, pitch)
        depth = Depth(image_m, *lenses[i][:4], mount=mount, colour=images[i])  # type: ignore[misc]
        sights.append(Sight(depth, (x, y, yaw), times_s[i]))
    return sights
