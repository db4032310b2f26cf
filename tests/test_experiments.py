import json
import os
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from cedrnav_core import Navigator, Observation, load_robot
from cedrnav_core.cli.main import main
from cedrnav_core.evaluation.run import Run, run_suites
from cedrnav_core.evaluation.suites import open_suite
from cedrnav_core.experiments import lab, layout, policies, published, trials, variants
from cedrnav_core.experiments.layout import five_bodies
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.support.workers import Cores


@pytest.fixture(autouse=True)
def small_source(few_demonstrations, monkeypatch, tmp_path):
    monkeypatch.setattr(variants, "builtin_demonstrations", lambda name: few_demonstrations)
    monkeypatch.chdir(tmp_path)


def test_the_published_rows_have_the_papers_own_averages():
    means = [np.mean(row) for row in published.TABLE_III.values()]
    assert means == pytest.approx([47.87, 84.20, 96.20, 94.07, 69.07, 96.80], abs=0.01)
    means = np.mean(list(published.TABLE_I.values()), axis=1)
    np.testing.assert_allclose(means, [(93.0, 0.4, 6.6), (96.8, 0.2, 3.0)])


def test_each_ablation_scales_the_episodes_as_the_paper_says():
    full, fixed, reference = (
        variant.lesson(five_bodies()[1]).recasting.scales
        for variant in (variants.PAPER, variants.ADMITTED_AT_LARGEST, variants.ALL_AT_REFERENCE)
    )
    admitted = np.isfinite(full)
    assert 0 < admitted.mean() < 1 and len(set(full[admitted])) > 3
    assert np.array_equal(np.isfinite(fixed), admitted) and set(fixed[admitted]) == {1.5}
    np.testing.assert_allclose(reference, 0.6 / 0.21)


def test_scaling_at_deployment_keeps_the_sources_arc_in_a_scaled_world():
    source, points_m = MixturePolicy.load("source"), np.array([[0.6, 0.1], [0.3, -0.5]])
    scaled = variants.ScaledAtDeployment.onto(source, five_bodies()[1])
    v, w = source.act(Observation(points_m, (2.0, 1.0), (0.0, 0.0)))
    large = Observation(scaled.scale * points_m, (2.0 * scaled.scale, scaled.scale), (0.0, 0.0))
    assert scaled.act(large) == pytest.approx((scaled.scale * v, w))


class Blind:
    def act(self, observation):
        return 1.0, observation.goal_m[1]


def driven(navigator, suite, drive):
    return next(run_suites([Run(navigator, suite, True, drive)], Cores(1)))[1]


def test_the_pedestrian_meets_a_robot_that_does_not_look():
    go2 = load_robot("go2_cargo")
    blind, corners = Navigator(go2, Blind(), False, False), trials.blind_corners(go2, 10, 0)
    outcomes = Counter(e.outcome for e in driven(blind, corners, trials.drive_into_pedestrian))
    assert outcomes["contact"] >= 8


def test_the_second_goal_starts_where_the_first_ended():
    navigator = Navigator.load("turtlebot2_c2", False, False)
    suite = open_suite("robots", navigator.robot, 1)
    (episode,), task = driven(navigator, suite, trials.drive_two_goals), suite.task(0)
    from_first_goal_m = np.hypot(*(episode.poses[:, :2] - task.goal).T)
    assert isinstance(episode, trials.SecondLeg) and episode.outcome == "success"
    assert from_first_goal_m.min() < 0.2 and from_first_goal_m[-1] > 2
    assert np.hypot(*np.diff(episode.poses[:, :2], axis=0).T).max() < 0.3


def test_an_interrupted_experiment_redoes_only_what_is_missing_or_damaged(monkeypatch, capsys):
    brief = variants.DEFAULT._replace(recipe=replace(variants.DEFAULT.recipe, updates=2))
    monkeypatch.setattr(layout, "DEFAULT", brief)
    monkeypatch.setattr(published, "TABLE_V_PATH_M", {"turtlebot2_c2": (5.38, 0.46)})
    work, train, tally, stop_at = Counter(), policies._train, lab._tally, [2]

    def counted_train(orders, device):
        work["trained"] += len(orders)
        return train(orders, device)

    def counted_tally(episodes):
        work["driven"] += 1
        if work["driven"] in stop_at:
            raise KeyboardInterrupt
        return tally(episodes)

    def reproduce(updates=2):
        work.clear()
        code = main(f"reproduce table5 --episodes 1 --cores 1 --json --updates {updates}".split())
        return code, work["trained"], work["driven"], capsys.readouterr().out

    monkeypatch.setattr(policies, "_train", counted_train)
    monkeypatch.setattr(lab, "_tally", counted_tally)
    assert reproduce() == (130, 2, 2, "")
    stop_at.clear()
    *done, printed = reproduce()
    assert done == [0, 0, 2] and reproduce() == (0, 0, 0, printed)
    assert "2 updates, not its full 150,000" in json.loads(printed)["table5"]["conditions"]

    for folder in ("policies", "results"):
        os.truncate(f"reproduced/{folder}/{max(os.listdir(f'reproduced/{folder}'))}", 20)
    assert reproduce() == (0, 1, 1, printed)
    assert reproduce(updates=3)[:3] == (0, 1, 1)
