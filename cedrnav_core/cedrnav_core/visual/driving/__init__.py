"""Driving with a trained model, and measuring how well that goes."""
