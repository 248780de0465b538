"""Warm starts: a Python team's packages are imported once, and each run is a fork of that process."""
