"""Replies from the scenario's script."""
