"""From recast demonstrations to a policy, in PyTorch."""
