from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from helpers import robot, seeds
from hypothesis import given
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from cedrnav_core import Navigator, load_robot
from cedrnav_core.demos.recast import recast
from cedrnav_core.evaluation.metrics import summarise
from cedrnav_core.evaluation.run import run_suite
from cedrnav_core.evaluation.suites import open_suite
from cedrnav_core.geometry.polar import BEARINGS_RAD
from cedrnav_core.policy.mixture import MixturePolicy, sharpened_mean
from cedrnav_core.training.dataset import Lesson, build_dataset, visible_ranges
from cedrnav_core.training.fit import Trainer, fit
from cedrnav_core.training.network import negative_log_likelihood
from cedrnav_core.training.recipe import POINT_ENCODER, RECIPES
from cedrnav_core.training.train import train

DEFAULT, PAPER = RECIPES["default"], RECIPES["paper"]


def dataset_for(demonstrations, recipe, name="jackal"):
    return build_dataset(
        [Lesson(recast(demonstrations, load_robot(name), recipe.recasting))],
        recipe,
        recipe.max_pairs,
    )


@given(seeds, st.integers(1, 8))
def test_the_loss_is_equations_9_and_10(seed, components):
    rng = torch.Generator().manual_seed(seed)
    mixture, actions = (
        torch.randn(3, components, 16, generator=rng),
        torch.randn(16, 2, generator=rng),
    )
    normals = torch.distributions.Independent(
        torch.distributions.Normal(mixture[1:].permute(2, 1, 0), 0.15), 1
    )
    reference = torch.distributions.MixtureSameFamily(
        torch.distributions.Categorical(logits=mixture[0].T), normals
    )
    assert negative_log_likelihood(mixture[None], actions[None], 0.15).item() == pytest.approx(
        -reference.log_prob(actions).mean().item(), rel=1e-4
    )


@given(seeds, st.floats(0.05, 1))
def test_the_command_is_equations_11_and_12(seed, temperature):
    mixture = np.random.default_rng(seed).normal(size=(3, 5)).astype(np.float32)
    weights = torch.softmax(torch.from_numpy(mixture[0]) / temperature, 0).numpy()
    assert sharpened_mean(mixture, temperature) == pytest.approx(
        tuple(mixture[1:] @ weights), abs=1e-5
    )


@pytest.mark.parametrize("recipe", [DEFAULT, PAPER, replace(DEFAULT, point_encoder=POINT_ENCODER)])
def test_training_learns_and_the_saved_policy_computes_the_same(
    few_demonstrations, tmp_path, recipe
):
    recipe = replace(recipe, updates=80, batch=128, half_precision=False)
    dataset = dataset_for(few_demonstrations, recipe)
    features, actions = (
        torch.from_numpy(dataset.features[None, ::40]),
        torch.from_numpy(dataset.actions[None, ::40]),
    )
    untrained, network = (
        fit([dataset], [0], replace(recipe, updates=0), "cpu"),
        fit([dataset], [0], recipe, "cpu"),
    )
    before, after = (
        negative_log_likelihood(each(features), actions, 0.15).item()
        for each in (untrained, network)
    )
    assert after < before - 0.5

    MixturePolicy(
        load_robot("jackal"), asdict(recipe), *network.export(0), dataset.action_scale
    ).save(tmp_path / "p")
    policy = MixturePolicy.load(tmp_path / "p")
    in_numpy = np.stack([policy.mixture(row) for row in features[0].numpy()], axis=-1)
    np.testing.assert_allclose(in_numpy, network(features)[0].detach().numpy(), atol=2e-3)


def test_a_handful_of_pairs_gives_finite_weights(few_demonstrations):
    recipe = replace(DEFAULT, updates=2, max_pairs=10)
    networks = fit([dataset_for(few_demonstrations, recipe)], [0], recipe, "cpu")
    assert all(parameter.isfinite().all() for parameter in networks.parameters)


def test_the_seed_decides_the_policy(few_demonstrations):
    def weights(seed):
        recipe = replace(DEFAULT, updates=20, seed=seed)
        networks = fit([dataset_for(few_demonstrations, recipe)], [seed], recipe, "cpu")
        return networks.export(0)[0][0].weight

    assert np.array_equal(weights(1), weights(1))
    assert not np.array_equal(weights(1), weights(2))


@pytest.mark.parametrize("recipe", [DEFAULT, PAPER])
def test_a_network_learns_the_same_whatever_trains_beside_it(few_demonstrations, recipe):
    recipe = replace(recipe, updates=8, batch=64, half_precision=False)
    first, second = (dataset_for(few_demonstrations, recipe, name) for name in ("go2", "jackal"))
    together, alone = fit([first, second], [1, 2], recipe, "cpu"), fit([second], [2], recipe, "cpu")
    for among, single in zip(together.parameters, alone.parameters, strict=True):
        torch.testing.assert_close(among[1], single[0], atol=2e-5, rtol=0)
        assert (among[0] - single[0]).abs().max() > 1e-3


class Capture(TorchDispatchMode):
    """As a CUDA graph does, it keeps the operations and their tensors, and none of the Python."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        result = operation(*arguments, **(options or {}))
        assert all(x is None or torch.is_tensor(x) for x in tree_leaves(result)), operation
        self.calls.append((operation, (arguments, options or {}), result))
        return result

    @torch.no_grad()
    def replay(self):
        fresh = {}
        for operation, inputs, result in self.calls:
            arguments, options = tree_map(lambda x: fresh.get(id(x), x), inputs)
            new = operation(*arguments, **options)
            fresh.update(zip(map(id, tree_leaves(result)), tree_leaves(new), strict=True))


@pytest.mark.parametrize("recipe", [DEFAULT, PAPER])
def test_an_update_reads_nothing_back_and_replays_without_python(few_demonstrations, recipe):
    recipe = replace(recipe, updates=6, batch=64)
    datasets, seeds = [dataset_for(few_demonstrations, recipe)] * 2, [1, 2]
    trainer = Trainer(datasets, seeds, recipe, torch.device("cpu"))
    trainer.draw_rows([torch.Generator().manual_seed(seed) for seed in seeds])
    with Capture() as graph:
        trainer.update()
    for _ in range(recipe.updates - 1):
        graph.replay()
    plain = fit(datasets, seeds, recipe, "cpu")
    assert all(map(torch.equal, trainer.networks.parameters, plain.parameters))


def test_training_hides_what_the_sensors_cannot_see():
    near_m, far_m = visible_ranges(
        robot(sensors=[{"yaw": np.pi / 2, "fov_deg": 92, "range_max": 5}])
    )
    in_view = np.abs(np.degrees(BEARINGS_RAD) - 90) < 46
    assert np.array_equal(near_m < far_m, in_view)
    assert far_m[in_view] == pytest.approx(5, rel=0.05)


def test_a_new_lopsided_body_gets_a_policy_that_drives_bare(demonstrations):
    corners = [[0.6, 0.1], [0.3, 0.4], [-0.3, 0.4], [-0.3, -0.2], [0.6, -0.2]]
    body = robot(footprint=corners, sensors=[{"x": 0.2, "yaw": 3.0, "beams": 400}])
    policy = train([Lesson(recast(demonstrations, body, DEFAULT.recasting))], DEFAULT)
    navigator = Navigator(body, policy, shield=False, memory=False)
    summary = summarise(run_suite(navigator, open_suite("clutter", body, 200), jobs=1), body)
    assert summary["success_rate"] >= 0.95
    assert summary["collision_rate"] <= 0.02
