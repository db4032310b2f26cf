"""A command goes out only if the true footprint can follow it and then brake."""
