"""Holds exchanges, and chooses the order in which they go on."""
