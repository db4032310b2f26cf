"""Demonstrations: their file, the expert that makes them, and recasting."""

DEFAULT_EPISODES = 12_000  # here, so that `--help` can show it without loading the simulator
