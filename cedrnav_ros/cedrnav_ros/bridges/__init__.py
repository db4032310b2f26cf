"""From `cmd_vel` to each vendor's interface, with a watchdog."""
