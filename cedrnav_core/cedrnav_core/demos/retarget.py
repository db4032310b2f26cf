"""Episodes in memory, as demonstrations by another robot."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cedrnav_core.demos.recast import RecastRules, is_enough, recast
from cedrnav_core.demos.store import Demonstrations, Steps, write_demonstrations
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.support.files import scratch_folder


def retarget(
    episodes: Sequence[Steps], source: Robot, target: Robot
) -> tuple[list[Steps], dict[str, Any]]:
    """The admitted episodes, and what to report of them."""
    with scratch_folder(Path(tempfile.gettempdir())) as folder:
        path = folder / "source"
        write_demonstrations(path, source, episodes)
        recasting = recast(Demonstrations.open(path), target, RecastRules(mirror=False))
        admitted, summary = list(recasting.episodes()), recasting.summary()
    facts = {key: summary[key] for key in ("target", "admitted_episodes", "scales")}
    return admitted, facts | {"enough_to_train": is_enough(len(admitted), recasting.pair_count)}
