"""Worlds, simulated sensors and motion."""
