"""Simulated robots that speak their real topics."""
