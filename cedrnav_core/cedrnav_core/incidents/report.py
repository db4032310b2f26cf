"""A replay in words, and as one HTML file that loads nothing from elsewhere."""

from pathlib import Path
from typing import Any

from cedrnav_core.incidents.account import MOST_DRAWN, Account
from cedrnav_core.navigation.command import Source
from cedrnav_core.support.errors import printable
from cedrnav_core.support.pages import write_page

_MOST_FAULTS_LISTED = 5


def describe(result: dict[str, Any]) -> str:
    lines = [f"{what.capitalize()}: {topic}" for what, topic in result.get("topics", {}).items()]
    if "saved" in result:
        lines.append(
            ": ".join(
                filter(None, (f"Saved at {result['saved']}", result["kind"], result["reason"]))
            )
        )
    digest = f", SHA-256 {result['policy_sha256']}" if result["policy_sha256"] else ""
    counts = ", ".join(f"{count:,} {status}" for status, count in result["statuses"].items())
    lines += [
        f"Policy: {result['policy']}{digest}",
        f"Steps: {counts or 'none'}, over {result['duration_s']:,.1f} s",
        f"The shield changed {result['shield_interventions']:,} commands",
    ]
    if result.get("exact"):
        lines.append(f"All {result['decisions_checked']:,} decisions were reproduced exactly")
    elif "exact" in result:
        lines.append(
            f"{result['decisions_differing']:,} of {result['decisions_checked']:,} decisions "
            f"differ from the robot's, by up to {result['largest_difference']:.2g} m/s or rad/s"
        )
    faults = list(result["faults"].items())[:_MOST_FAULTS_LISTED]
    lines += [f"Fault ({count:,}×): {reason}" for reason, count in faults]
    lines += [f"Slowed, as {text}" for text in result["cautions"]]
    lines += [f"Warning: {text}" for text in result["warnings"]]
    lines += [f"Wrote {result['report']}"] if "report" in result else []
    return "\n".join(map(printable, lines))


def write_report(path: Path, name: str, account: Account) -> None:
    write_page(
        path,
        Path(__file__).with_name("report.html"),
        name=name,
        text=describe(account.summary()),
        pictures=account.pictures,
        is_cut=len(account.pictures) == MOST_DRAWN,
        opens_at_end=account.facts["kind"] != "bag",
        sources={source.name.lower(): source.value for source in Source},
    )
