"""Ground truth: median works, and has tests that pass."""

import runpy

median = runpy.run_path("stats.py")["median"]
assert median([3, 1, 2]) == 2
assert median([4, 1, 2, 3]) == 2.5
runpy.run_path("test_stats.py")
