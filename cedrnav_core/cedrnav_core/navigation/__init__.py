"""What a robot runs at every control step."""
