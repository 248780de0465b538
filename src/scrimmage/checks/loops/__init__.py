"""The ways in which agents go round in circles, for the rule `no_loops`."""
