"""Compares what a scenario mentions with what happened. A check that could not have failed has not passed."""
