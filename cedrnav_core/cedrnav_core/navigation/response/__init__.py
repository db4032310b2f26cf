"""How the base really answers commands, measured while it drives."""
