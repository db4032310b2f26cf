import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import Constant, robot, shipped
from hypothesis import given
from hypothesis import strategies as st

from cedrnav_core import Navigator
from cedrnav_core.evaluation.metrics import barn_score, summarise, wilson_interval
from cedrnav_core.evaluation.report import write_report
from cedrnav_core.evaluation.run import run_suite
from cedrnav_core.evaluation.suites import open_suite


def evaluate(navigator, world, episodes, jobs=1):
    suite = open_suite(world, navigator.robot, episodes, seed=7)
    results = run_suite(navigator, suite, jobs=jobs)
    return suite, results, summarise(results, navigator.robot)


@pytest.mark.parametrize("name", ["turtlebot2_c1", "turtlebot2_c4", "go2", "k1"])
@pytest.mark.parametrize(
    "world", ["traps", "robots", "doors", "squeezes", "detours", "sealed", "people", "head_on"]
)
def test_shipped_robots_pass_each_suite_untouched(name, world):
    *_, summary = evaluate(shipped(name), world, 4)
    assert summary["collision_rate"] == 0
    assert summary["success_rate"] >= (0.75 if world in ("squeezes", "people") else 1)


@pytest.mark.parametrize(
    ("name", "world", "episodes"),
    [
        ("go2", "heights", 10),
        ("k1", "heights", 10),
        ("jackal", "aisles", 1),
        ("jackal", "cylinders", 30),
    ],
)
def test_the_other_suites(name, world, episodes):
    assert evaluate(shipped(name), world, episodes)[2]["success_rate"] == 1


def test_the_policy_does_the_driving_and_does_it_smoothly():
    *_, summary = evaluate(shipped("turtlebot2_c2"), "clutter", 40)
    assert summary["policy_share"] > 0.8
    assert summary["abrupt_share"] < 0.002
    assert summary["stop_go_per_min"] + summary["wobbles_per_min"] < 2


def test_a_wobbling_policy_is_measured_as_one():
    class Wobbler:
        w = 1.0

        def act(self, observation):
            self.w = -self.w
            return 0.1, self.w

    *_, summary = evaluate(Navigator(robot(), Wobbler(), False, False), "clutter", 2)
    assert summary["wobbles_per_min"] > 200 and summary["abrupt_share"] > 0.9


@pytest.mark.parametrize(
    ("policy", "rate"), [(Constant(1.0), "collision_rate"), (Constant(0.0), "timeout_rate")]
)
def test_failures_are_counted_as_what_they_are(policy, rate):
    *_, summary = evaluate(Navigator(robot(), policy, False, False), "clutter", 5)
    assert (summary[rate], summary["spl"], summary["mean_trip_s"]) == (1, 0, None)


def test_results_do_not_depend_on_the_number_of_processes():
    navigator = shipped("turtlebot2")
    assert (
        evaluate(navigator, "robots", 50, jobs=1)[2] == evaluate(navigator, "robots", 50, jobs=2)[2]
    )


def test_the_interval_matches_a_textbook_value():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


@given(st.integers(1, 1000), st.floats(0, 1))
def test_the_interval_holds_the_rate(total, share):
    count = round(share * total)
    low, high = wilson_interval(count, total)
    assert 0 <= low < high <= 1
    assert low - 1e-9 <= count / total <= high + 1e-9


def test_the_barn_score_is_equation_13():
    _, (episode,), _ = evaluate(shipped("jackal"), "cylinders", 1)
    scores = [barn_score(replace(episode, optimal_time_s=5.0, time_s=t)) for t in (3, 10, 20, 90)]
    assert scores == [0.5, 0.5, 0.25, 0.125]
    assert barn_score(replace(episode, outcome="contact")) == 0


def test_the_report_is_self_contained_with_failures_first_and_text_as_text(tmp_path):
    navigator = shipped("jackal")
    suite, results, summary = evaluate(navigator, "people", 3)
    results[2] = replace(results[2], outcome="contact", reason="<img src=x>")
    summary |= {
        "robot": "<script>alert(1)</script>",
        "world": "people",
        "shield": True,
        "memory": True,
    }
    write_report(tmp_path / "r.html", navigator.robot, suite, results, summary)
    page = (tmp_path / "r.html").read_text()
    assert re.findall(r"Episode (\d): (\w+)", page) == [
        ("2", "contact"),
        ("0", "success"),
        ("1", "success"),
    ]
    assert "<script" not in page and "<img" not in page and "&lt;script&gt;" in page
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'href="([^"]*)"', page))
    assert page.count("<animateTransform") == 3 * 7 * 2
    assert np.all([f"{x:.3f},{y:.3f}" in page for x, y, _ in results[0].poses])
