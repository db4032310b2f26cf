"""Demonstrations: their file, the expert that makes them, and recasting."""
