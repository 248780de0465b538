"""From a trace or a stored run to a scenario in which the same things happen."""
