"""What a run may touch: its own processes and its own folders."""
