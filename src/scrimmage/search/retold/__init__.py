"""Stored runs, retold as the `agents`, `script` and `outside` of a scenario."""
