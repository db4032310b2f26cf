"""The flight recorder, and replays of its files and of bags."""
