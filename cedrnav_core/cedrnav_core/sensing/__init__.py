"""Sensor readings as points in the drive-centre frame."""
