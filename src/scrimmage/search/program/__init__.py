"""Makes a program runnable that nobody has written a scenario for. `hunt` and `init` both begin so."""
