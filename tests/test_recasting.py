import numpy as np
import pytest
import shapely
from helpers import extents, footprints, rectangles, robot, seeds, shapely_core
from hypothesis import given
from hypothesis import strategies as st

from cedrnav_core import InputError, load_robot
from cedrnav_core.demos.collect import collect
from cedrnav_core.demos.recast import RecastRules, recast, require_enough
from cedrnav_core.demos.scaling import pace_for, scale_steps
from cedrnav_core.demos.store import Demonstrations, Steps, write_demonstrations
from cedrnav_core.demos.validity import admitted_scales, reference_scale
from cedrnav_core.geometry import footprint as shapes
from cedrnav_core.geometry.polar import BEARINGS_RAD, BINS
from cedrnav_core.training.recipe import RECIPES

SOURCE = load_robot("source")
targets = st.builds(
    lambda radius, v, w, reverse: robot(
        footprint={"radius": radius}, limits={"v_max": v, "w_max": w, "v_reverse": reverse}
    ),
    extents,
    st.floats(0.1, 3),
    st.floats(0.2, 4),
    st.floats(0.05, 0.5),
)


def random_steps(seed, count=50):
    rng = np.random.default_rng(seed)
    goal, velocity, action = rng.uniform(-1, 1, (3, count, 2)).astype(np.float32)
    action[:5, 0] = action[3:8, 1] = 0
    return Steps(rng.integers(300, 9000, (count, BINS), np.uint16), 8 * goal, velocity, action)


def scaled(steps, scale, target, follows_target, mirrored=False):
    rows = np.arange(len(steps.action))
    return scale_steps(
        steps, rows, np.full(len(rows), scale), mirrored, pace_for(SOURCE, target, follows_target)
    )


def collides(ranges_m, footprint):
    """Equation 6, point by point."""
    points = shapely.points(ranges_m[..., None] * shapes.unit_vectors(BEARINGS_RAD))
    return bool((shapely.distance(shapely_core(footprint), points) <= footprint.rounding_m).any())


@given(seeds, st.floats(0.5, 4), targets)
def test_the_papers_rule_is_equations_2_to_5(seed, scale, target):
    steps = random_steps(seed)
    pairs, (v, w) = scaled(steps, scale, target, follows_target=False), np.abs(steps.action.T)
    with np.errstate(divide="ignore"):
        beta = np.minimum(
            1, np.minimum(target.limits.v_max / (scale * v), target.limits.w_max / w)
        )[:, None]
    np.testing.assert_allclose(pairs.ranges_m, scale * steps.ranges_mm / 1000, rtol=1e-5)
    np.testing.assert_allclose(pairs.goal_m, scale * steps.goal_m, rtol=1e-5)
    np.testing.assert_allclose(pairs.velocity, beta * steps.velocity * (scale, 1), rtol=1e-5)
    np.testing.assert_allclose(pairs.action, beta * steps.action * (scale, 1), rtol=1e-5)


@given(seeds, st.floats(0.5, 4), targets, st.booleans())
def test_turning_radius_is_kept_and_limits_are_met(seed, scale, target, follows_target):
    steps = random_steps(seed)
    (v, w), (source_v, source_w) = (
        scaled(steps, scale, target, follows_target).action.T,
        steps.action.T,
    )
    may_sprint = follows_target and target.limits.v_max > 2.5 * scale * SOURCE.limits.v_max
    kept = ~(may_sprint & (source_v > 0) & (np.abs(source_w) < 0.5))
    assert (v * source_w)[kept] == pytest.approx((scale * source_v * w)[kept], abs=1e-5)
    assert (np.sign(v) == np.sign(source_v)).all() and (np.sign(w) == np.sign(source_w)).all()
    slowest = -target.limits.v_reverse if follows_target else -target.limits.v_max
    assert slowest - 1e-5 <= v.min() and v.max() <= target.limits.v_max + 1e-5
    assert np.abs(w).max() <= target.limits.w_max + 1e-5


def test_a_fast_target_is_sped_up_only_where_it_can_stop():
    steps = random_steps(0, count=2)
    steps.ranges_mm[:], steps.goal_m[:], steps.action[:] = [[9000], [400]], (8, 0), (0.5, 0)
    in_the_open, near_a_wall = scaled(
        steps, 2.0, robot(limits={"v_max": 2, "accel": 3}), True
    ).action[:, 0]
    assert in_the_open == pytest.approx(2.0)
    assert near_a_wall < 0.7


def test_a_small_fast_target_reaches_its_top_speed_on_open_straights_only():
    steps = random_steps(0, count=2)
    steps.ranges_mm[:], steps.goal_m[:], steps.action[:] = 9000, (8, 0), [(0.5, 0), (0.5, 0.5)]
    pairs = scaled(steps, 1.0, load_robot("jackal"), True)
    assert pairs.action == pytest.approx(np.array([(2.0, 0.0), (1.25, 1.25)]))


@given(seeds, targets)
def test_mirroring_flips_left_and_right_only(seed, target):
    plain, mirrored = (
        scaled(random_steps(seed), 1.5, target, True, flag) for flag in (False, True)
    )
    assert np.array_equal(mirrored.ranges_m, plain.ranges_m[:, ::-1])
    for flipped, original in zip(mirrored[1:], plain[1:], strict=True):
        np.testing.assert_allclose(flipped, original * (1, -1), rtol=1e-4)


@given(seeds, footprints)
def test_the_closed_form_equals_the_search_over_scales(seed, target):
    rng, scales = np.random.default_rng(seed), np.linspace(0.9, 2.1, 7)
    episode_m = rng.uniform(rng.uniform(0.2, 0.7), 4, (4, BINS))
    searched = next((scale for scale in scales if not collides(scale * episode_m, target)), np.nan)
    np.testing.assert_equal(
        admitted_scales(episode_m.min(axis=0)[None], target, scales, 0.0), [searched]
    )


@given(rectangles, rectangles)
def test_the_reference_scale_is_equation_8(source, target):
    assert reference_scale(source, target) == pytest.approx(
        (shapes.extents(target) / shapes.extents(source)).max()
    )


@given(footprints, footprints)
def test_the_reference_scale_is_always_valid(source, target):
    grazing_m = 1.0001 * shapes.edge_ranges(source, BEARINGS_RAD)
    assert not collides(reference_scale(source, target) * grazing_m, target)


@pytest.mark.parametrize("name", ["turtlebot2", "turtlebot2_c1", "k1"])
def test_no_recast_point_is_inside_the_target(few_demonstrations, name):
    target = load_robot(name)
    recasting = recast(few_demonstrations, target, RecastRules())
    ranges_m = np.concatenate(
        [pairs.ranges_m for pairs in recasting.pairs(1.0, np.random.default_rng(0))]
    )
    assert recasting.admitted_episodes > 0.9 * few_demonstrations.episodes
    assert len(ranges_m) == recasting.pair_count
    assert not collides(ranges_m.min(axis=0), target.footprint.shape())


def test_too_few_episodes_says_what_to_change(few_demonstrations):
    with pytest.raises(InputError, match="give more demonstrations"):
        require_enough([recast(few_demonstrations, robot(), RecastRules())])
    with pytest.raises(InputError, match=r"only 0 of 150.*--recipe default"):
        require_enough(
            [
                recast(
                    few_demonstrations, robot(footprint={"radius": 2.5}), RECIPES["paper"].recasting
                )
            ]
        )


def test_demonstrations_are_repeatable_and_survive_their_file(few_demonstrations, monkeypatch):
    monkeypatch.setattr("cedrnav_core.demos.store._STEPS_PER_PIECE", 1000)
    again = collect(SOURCE, episodes=150, seed=3)
    pieces = [steps for steps, _ in few_demonstrations.pieces()]
    assert len(pieces) > 1
    for stored, fresh in zip(zip(*pieces, strict=True), zip(*again, strict=True), strict=True):
        assert np.array_equal(np.concatenate(stored), np.concatenate(fresh))


@pytest.mark.parametrize("name", ["source", "jackal", "turtlebot2", "turtlebot2_c4"])
def test_any_source_body_reaches_its_goals_untouched(name):
    source = load_robot(name)
    footprint = source.footprint.shape()
    for episode in collect(source, episodes=30):
        assert np.hypot(*episode.goal_m[-1]) < 0.7 * footprint.turning_radius_m
        assert not collides(episode.ranges_mm.min(axis=0) / 1000 + 0.015, footprint)


def test_a_damaged_demonstration_file_is_refused(tmp_path):
    path, steps = tmp_path / "demos.safetensors", random_steps(0)
    steps.action[7] = np.nan
    write_demonstrations(path, SOURCE, [steps])
    with pytest.raises(InputError, match="non-finite"):
        list(Demonstrations.open(path).pieces())
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(InputError, match="cut short"):
        Demonstrations.open(path)
