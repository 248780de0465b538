"""Scenario files into frozen `Scenario`s."""
