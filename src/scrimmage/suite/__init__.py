"""Many runs: which, where, how often, and what they add up to."""
