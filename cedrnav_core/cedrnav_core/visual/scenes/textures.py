"""Generated textures. Evaluation rooms use patterns that training never shows."""

import io

import numpy as np
from PIL import Image

from cedrnav_core.support.compiled import Array

TRAINING_PATTERNS = ("checks", "stripes", "clouds", "plain")
EVALUATION_PATTERNS = ("bricks", "dots", "waves")
_SIDE = 64


def texture_png(rng: np.random.Generator, patterns: tuple[str, ...]) -> bytes:
    shade = _pattern(rng, str(rng.choice(patterns)))[..., None]
    first = rng.uniform(40, 240) + rng.normal(0, 35, 3)
    second = first * rng.uniform(0.3, 0.9) + rng.normal(0, 20, 3)
    pixels = first + shade * (second - first) + rng.normal(0, 5, (_SIDE, _SIDE, 1))
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "png", compress_level=0)
    return file.getvalue()


def _pattern(rng: np.random.Generator, name: str) -> Array:
    u, v = np.mgrid[:_SIDE, :_SIDE] * rng.integers(1, 5) / _SIDE
    coarse = Image.fromarray(rng.random((6, 6), np.float32))
    return {
        "checks": (u % 1 < 0.5) ^ (v % 1 < 0.5),
        "stripes": u % 1 < rng.uniform(0.1, 0.6),
        "clouds": np.asarray(coarse.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)),
        "plain": 0 * u,
        "bricks": (2 * u % 1 < 0.15) | ((v + 2 * u // 1 / 2) % 1 < 0.08),
        "dots": np.hypot(u % 1 - 0.5, v % 1 - 0.5) < 0.3,
        "waves": 0.5 + 0.5 * np.sin(2 * np.pi * u + 2 * np.sin(2 * np.pi * v)),
    }[name]
