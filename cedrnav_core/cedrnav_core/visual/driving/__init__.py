"""Driving with a trained model."""
