"""Drafts a scenario from a few runs of a user's program, in which the model improvises."""
