"""Results as people read them, or as one JSON object."""

import json
from collections.abc import Callable
from typing import Any

Result = dict[str, Any]


def show(result: Result, as_json: bool, as_text: Callable[[Result], str]) -> None:
    print(json.dumps(result) if as_json else as_text(result))


def collection(result: Result) -> str:
    return f"Wrote {result['episodes']:,} episodes ({result['pairs']:,} pairs) to {result['file']}"


def training(result: Result) -> str:
    return f"{_admitted(result)}\nWrote {result['policy']} after {result['updates']:,} updates"


def recasting(result: Result) -> str:
    rows = [f"  {row['scale']:5.2f}  {row['episodes']:8,}" for row in result["scales"]]
    covering = f"The source body covers the target's at scale {result['reference_scale']:.2f}"
    return "\n".join([_admitted(result), "  scale  episodes", *rows, covering])


def evaluation(result: Result) -> str:
    from cedrnav_core.evaluation.wording import figures, title

    rows = [f"  {name:<18}{value:>8}  {note}".rstrip() for name, value, note in figures(result)]
    report = [f"Wrote {result['report']}"] if "report" in result else []
    return "\n".join([title(result), *rows, *report])


def _admitted(result: Result) -> str:
    share = result["admitted_episodes"] / result["episodes"]
    return (
        f"Admitted {result['admitted_episodes']:,} of {result['episodes']:,} episodes "
        f"({share:.1%}) for {result['target']}: {result['pairs']:,} pairs"
    )
