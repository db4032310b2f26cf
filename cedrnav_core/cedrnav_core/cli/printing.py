"""Results as people read them, or as one JSON object."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

from cedrnav_core.support.errors import InputError, printable
from cedrnav_core.support.tables import table

Result = dict[str, Any]


def show(result: Result, as_json: bool, as_text: Callable[[Result], str]) -> None:
    say(json.dumps(result) if as_json else as_text(result))


def say(text: str) -> None:
    try:
        print("\n".join(map(printable, text.split("\n"))), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or leaving fails too
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(f"cannot print: {error.strerror}; send the output elsewhere") from error


def show_each(results: Sequence[Result], as_json: bool, as_text: Callable[[Result], str]) -> None:
    if len(results) == 1:
        show(results[0], as_json, as_text)
    else:
        show({"results": results}, as_json, lambda _: "\n".join(map(as_text, results)))


def collection(result: Result) -> str:
    return f"Wrote {result['episodes']:,} episodes ({result['pairs']:,} pairs) to {result['file']}"


def training(result: Result) -> str:
    lines = [
        *map(_admitted, result["sources"]),
        f"Wrote {result['policy']} after {result['updates']:,} updates",
    ]
    if held_out := result["held_out"]:
        (v, w), (constant_v, constant_w) = held_out["error"], held_out["constant_error"]
        lines.append(
            f"On {held_out['pairs']:,} held-out pairs it is off by {v:.2f} m/s and {w:.2f} rad/s; "
            f"a constant guess, by {constant_v:.2f} and {constant_w:.2f}"
        )
    return "\n".join(lines)


def recasting(result: Result) -> str:
    covering = f"The source body covers the target's at scale {result['reference_scale']:.2f}"
    return "\n".join([_admitted(result), *_scales(result), covering])


def imported(result: Result) -> str:
    mount = ", ".join(
        f"{name} {value:.3g}" for name, value in result["mount"].items() if abs(value) > 1e-4
    )
    lines = [f"{what.capitalize()}: {topic}" for what, topic in result["topics"].items()]
    lines += [
        f"Mount, from {result['mount_from']}: {mount or 'at the drive centre, facing forwards'}",
        f"Read {result['scans']:,} scans over {result['distance_m']:,.1f} m",
        f"Kept {result['episodes']:,} episodes ({result['pairs']:,} pairs); {dropped(result)}",
    ]
    if "target" in result:
        lines += [
            f"Admitted {result['admitted_episodes']:,} for {result['target']}",
            *_scales(result),
        ]
    too_few = "Too few to train on alone: mix them in with `cedrnav train --demos-weight 0.2`"
    lines.append("Enough to train on alone" if result["enough_to_train"] else too_few)
    lines += [f"Warning: {text}" for text in result["warnings"]]
    return "\n".join(lines + [f"Wrote {path}" for path in result.get("written", [])])


def calibration(result: Result) -> str:
    """YAML to paste."""
    lines = [
        f"# From {result['samples']:,} changes of speed. Keep your other limits as they are.",
        *(f"# Warning: {' '.join(text.split())}" for text in result["warnings"]),
        f"latency: {result['latency']:g}"
        f"  # a delay of {result['delay_s']:g} s and a lag of {result['lag_s']:g} s",
        "limits:",
    ]
    for name, value in result["limits"].items():
        note = "  # as assumed: the recording shows nothing else" * (name in result["unchanged"])
        lines.append(f"  {name}: {value:g}{note}")
    return "\n".join(lines)


def dropped(result: Result) -> str:
    reasons = [f"{count:,} as {reason}" for reason, count in result["dropped"].items()]
    return f"dropped {', '.join(reasons) or 'none'}"


def _scales(result: Result) -> list[str]:
    return [
        "  scale  episodes",
        *(f"  {row['scale']:5.2f}  {row['episodes']:8,}" for row in result["scales"]),
    ]


def evaluation(result: Result) -> str:
    from cedrnav_core.evaluation.wording import figures, title

    rows = [f"  {name:<18}{value:>8}  {note}".rstrip() for name, value, note in figures(result)]
    report = [f"Wrote {result['report']}"] if "report" in result else []
    return "\n".join([title(result), *rows, *report])


def sweep(result: Result) -> str:
    header = ["Policy", "Robot", "World", "Seed", "Episodes", "Success", "Contact", "Time-out"]
    rows = [
        [
            *(str(run[key]) for key in ("policy", "robot", "world", "seed", "episodes")),
            *(f"{run[f'{key}_rate']:.1%}" for key in ("success", "collision", "timeout")),
            f"{run['mean_trip_s']:.1f}" if run["mean_trip_s"] is not None else "",
            f"{run['score']:.4f}" if "score" in run else "",
        ]
        for run in result["results"]
    ]
    return table([*header, "Trip (s)", "BARN score"], rows, labels=3)


def experiment(result: Result) -> str:
    figures = table(result["header"], result["rows"], result["labels"])
    return f"{result['title']}.\n{result['conditions']}\n\n{figures}\n"


def _admitted(result: Result) -> str:
    share = result["admitted_episodes"] / result["episodes"]
    return (
        f"Admitted {result['admitted_episodes']:,} of {result['episodes']:,} episodes "
        f"({share:.1%}) for {result['target']}: {result['pairs']:,} pairs"
    )
