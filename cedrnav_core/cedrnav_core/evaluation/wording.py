"""A summary in words, for the terminal and the report alike."""

from typing import Any

from cedrnav_core.evaluation.metrics import NEAR_MISS_M


def title(summary: dict[str, Any]) -> str:
    parts = [part for part in ("shield", "memory") if summary[part]]
    driver = f"policy with {' and '.join(parts)}" if parts else "bare policy"
    return f"{summary['robot']} in {summary['world']}: {summary['episodes']} episodes, {driver}"


def figures(summary: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Rows of name, value and note."""
    rows = []
    for name, key in (("Success", "success"), ("Contact", "collision"), ("Time-out", "timeout")):
        low, high = summary[f"{key}_interval"]
        rows.append(
            (name, f"{summary[f'{key}_rate']:.1%}", f"95% interval {low:.1%} to {high:.1%}")
        )
    if summary["gave_up_rate"]:
        rows.append(("Gave up", f"{summary['gave_up_rate']:.1%}", "counted among the time-outs"))
    if "score" in summary:
        rows.append(("BARN score", f"{summary['score']:.4f}", "0.5 at best"))
    rows.append(("SPL", f"{summary['spl']:.3f}", "success weighted by path length"))
    if summary["mean_trip_s"] is not None:
        rows.append(("Mean trip", f"{summary['mean_trip_s']:.1f} s", "of the successes"))
    return [
        *rows,
        (
            "Near misses",
            f"{summary['near_miss_rate']:.1%}",
            f"of episodes came within {100 * NEAR_MISS_M:.0f} cm",
        ),
        (
            "Policy unchanged",
            f"{summary['policy_share']:.1%}",
            f"of steps; {summary['ramped_share']:.1%} more were only ramped",
        ),
        (
            "Abrupt commands",
            f"{summary['abrupt_share']:.1%}",
            "of steps went beyond the acceleration limits",
        ),
        ("Stop and go", f"{summary['stop_go_per_min']:.2f}", "stops of under a second, per minute"),
        (
            "Wobbles",
            f"{summary['wobbles_per_min']:.2f}",
            "turns reversed twice in a second, per minute",
        ),
    ]
