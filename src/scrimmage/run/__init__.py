"""One run's life: from a `Job` to a stored, judged history."""
