"""What runs in the team's own interpreter, from Python 3.9 up. It uses nothing but the standard library."""
