"""Measuring how well a model drives, and how well it sees risk."""
