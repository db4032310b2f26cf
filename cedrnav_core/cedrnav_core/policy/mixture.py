"""The Gaussian-mixture policy and its file. It runs on numpy alone."""

import os
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from cedrnav_core.embodiment.robot import Robot, find_file
from cedrnav_core.geometry.footprint import unit_vectors
from cedrnav_core.geometry.planar import Twist
from cedrnav_core.geometry.polar import BEARINGS_RAD, polar_scan
from cedrnav_core.policy.features import FeatureSet, encode, encoder_for
from cedrnav_core.policy.protocol import Observation
from cedrnav_core.support.compiled import Array, kernel
from cedrnav_core.support.tensor_file import TensorFormat

SHIPPED_POLICIES = Path(__file__).parents[1] / "policies"
_FORMAT = TensorFormat("policy", version=1, made_by="cedrnav train ROBOT -o FILE")


class Layer(NamedTuple):
    weight: Array  # (inputs, outputs), float32
    bias: Array


def sector_directions(sectors: int) -> Array:
    """The point encoder sees each sector's nearest point as this direction × its closeness."""
    return unit_vectors(BEARINGS_RAD.reshape(sectors, -1).mean(axis=1)).astype(np.float32) / 255


class MixturePolicy:
    """`layers` turn features into K logits, K speeds and K turning rates.

    `point_layers`, if there are any, encode each point; their maximum joins the features.
    """

    def __init__(
        self,
        robot: Robot,
        recipe: dict[str, Any],
        layers: list[Layer],
        point_layers: list[Layer],
        action_scale: Twist,
    ) -> None:
        self.robot, self.recipe, self.action_scale = robot, recipe, action_scale
        self.layers, self.point_layers = layers, point_layers
        self._temperature = float(recipe["temperature"])
        feature_set: FeatureSet = recipe["features"]
        if feature_set not in get_args(FeatureSet) or not 0 < self._temperature < np.inf:
            raise ValueError("its recipe is not valid")
        self._encoder = encoder_for(robot, feature_set)
        self._directions = sector_directions(self._encoder.sectors)
        with np.errstate(all="ignore"):
            if not np.isfinite(
                self.act(Observation(np.ones((1, 2)), (1.0, 0.0), (0.0, 0.0)))
            ).all():
                raise ValueError("it gives non-finite commands")

    def act(self, observation: Observation) -> Twist:
        return self.command(self.features(observation))

    def command(self, features: Array) -> Twist:
        v, w = sharpened_mean(self.mixture(features), self._temperature)
        return v * self.action_scale[0], w * self.action_scale[1]

    def components(self, observation: Observation) -> Array:
        """Rows of weight, speed and turning rate, before sharpening."""
        logits, speeds, turns = self.mixture(self.features(observation))
        weights = np.exp(logits - logits.max())
        return np.column_stack([weights / weights.sum(), speeds, turns]) * (1, *self.action_scale)

    def features(self, observation: Observation) -> Array:
        states = np.array([observation.goal_m, observation.velocity], np.float32)
        return encode(
            self._encoder, polar_scan(observation.points_m)[None], states[:1], states[1:]
        )[0]

    def mixture(self, features: Array) -> Array:
        """Logits, speeds and turning rates, (3, K), as shares of `action_scale`."""
        inputs = features.astype(np.float32)
        if self.point_layers:
            points = inputs[: len(self._directions), None] * self._directions
            inputs = np.concatenate([inputs, _forward(self.point_layers, points).max(axis=0)])
        return _forward(self.layers, inputs).reshape(3, -1)

    def save(self, path: str | os.PathLike[str]) -> None:
        _FORMAT.write(Path(path), *self._contents())

    def to_bytes(self) -> bytes:
        """Those of the file that it came from, since policy files are repeatable."""
        return _FORMAT.to_bytes(*self._contents())

    def _contents(self) -> tuple[dict[str, Array], dict[str, Any]]:
        tensors = {
            f"{stack}.{index}.{name}": np.ascontiguousarray(tensor)
            for stack, layers in (("layers", self.layers), ("point_layers", self.point_layers))
            for index, layer in enumerate(layers)
            for name, tensor in layer._asdict().items()
        }
        tensors["action_scale"] = np.array(self.action_scale)
        robot = self.robot.model_dump(mode="json", exclude_none=True)
        return tensors, {"robot": robot, "recipe": self.recipe}

    @classmethod
    def load(cls, name_or_path: str | os.PathLike[str]) -> "MixturePolicy":
        """Read a policy file, or the shipped policy of that name."""
        path = find_file(name_or_path, SHIPPED_POLICIES, ".safetensors", "policy")
        with _FORMAT.open(path) as (file, header):
            robot = Robot.model_validate(header["robot"])
            layers, point_layers = _read_layers(file, "layers"), _read_layers(file, "point_layers")
            v_scale, w_scale = file.get_tensor("action_scale").tolist()
            if not (v_scale > 0 and w_scale > 0):
                raise ValueError("its action scales are not positive")
            return cls(robot, header["recipe"], layers, point_layers, (v_scale, w_scale))


@kernel
def sharpened_mean(mixture: Array, temperature: float) -> Twist:
    """Equations 11 and 12 of the CeDR-Nav paper."""
    top = mixture[0, 0]
    for k in range(mixture.shape[1]):
        top = max(top, mixture[0, k])
    total = v = w = 0.0
    for k in range(mixture.shape[1]):
        weight = np.exp((mixture[0, k] - top) / temperature)
        total, v, w = total + weight, v + weight * mixture[1, k], w + weight * mixture[2, k]
    return v / total, w / total


def _forward(layers: list[Layer], values: Array) -> Array:
    for weight, bias in layers[:-1]:
        values = np.maximum(values.dot(weight) + bias, 0)
    return values.dot(layers[-1].weight) + layers[-1].bias


def _read_layers(file: Any, stack: str) -> list[Layer]:
    names = file.keys()
    count = sum(name.startswith(f"{stack}.") for name in names) // len(Layer._fields)
    layers = [
        Layer(*(file.get_tensor(f"{stack}.{index}.{name}") for name in Layer._fields))
        for index in range(count)
    ]
    if not all(t.dtype == np.float32 and np.isfinite(t).all() for layer in layers for t in layer):
        raise ValueError("its weights are not finite 32-bit numbers")
    if not all(w.ndim == 2 and w.size and b.shape == w.shape[1:] for w, b in layers):
        raise ValueError("its layers have the wrong shapes")
    return layers
