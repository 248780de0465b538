"""Ground truth: checks each claim on a copy of the team's folders."""
