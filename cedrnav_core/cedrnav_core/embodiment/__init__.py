"""The robot YAML, validated."""
