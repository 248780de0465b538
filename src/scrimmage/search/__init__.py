"""Which runs to make in search of a failure, and what they add up to."""
