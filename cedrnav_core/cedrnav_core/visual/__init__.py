"""EA-Nav: body-aware navigation from a camera. It needs the `visual` extra."""
