"""Stands between a team and its models."""
