"""Where to head next: a route, a sub-goal for the policy, and tight manoeuvres."""
