"""The time of one visual step, from images to command: `python benchmarks/visual.py MODEL`."""

import time
from pathlib import Path

import numpy as np
import torch
import tyro

from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.visual.body import Bulk, robot_of
from cedrnav_core.visual.driving.navigator import VisualNavigator
from cedrnav_core.visual.measuring.trial import Trial
from cedrnav_core.visual.model.store import Model


def main(model: Path, /, episodes: int = 3) -> None:
    loaded, step, times_ms = Model.load(model), VisualNavigator.step, []

    def timed(navigator, *inputs):
        before = time.perf_counter(), time.process_time()
        command = step(navigator, *inputs)
        if navigator.policy is navigator.visual:  # not the rehearsal
            times_ms.append(1000 * np.subtract((time.perf_counter(), time.process_time()), before))
        return command

    VisualNavigator.step = timed
    print(f"{torch.get_num_threads()} threads; median and 99th percentile in ms")
    for columns in (128, 640):
        camera = Sensor(type="depth", x=0.2, z=0.4, pitch=0.2, fov_deg=87, beams=columns)
        trial = Trial("medium", robot_of(Bulk(0.6, 0.4, 0.5, 0.05), camera), True, True)
        times_ms.clear()
        for index in range(episodes):
            trial.run(loaded, index)
        wall, cpu = np.percentile(times_ms, (50, 99), axis=0).T.round(1)
        print(f"{columns} x {columns * 3 // 4}: wall {wall}, CPU {cpu}, {len(times_ms)} steps")


if __name__ == "__main__":
    tyro.cli(main)
