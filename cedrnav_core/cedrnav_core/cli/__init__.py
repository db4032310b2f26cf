"""The cedrnav command: arguments and printing only."""
