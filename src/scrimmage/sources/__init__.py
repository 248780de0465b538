"""Reads a team's own records, and turns them into events."""
