"""Features, the sharpened mixture and the policy file."""
