"""Drives recorded on a real robot, as demonstrations."""
