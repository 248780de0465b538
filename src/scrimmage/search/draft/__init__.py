"""Drafts a first scenario from one run of a user's program."""
