"""What one more trivial case costs: in the `scrimmage` process itself, and in its workers with their teams."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MEASURED = """
import resource, sys, time
from scrimmage.cli import main

assert main(sys.argv[1:]) == 0
ours, theirs = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print(time.process_time(), theirs.ru_utime + theirs.ru_stime, ours.ru_maxrss / 1024, file=sys.stderr)
"""


def measure(cases, jobs):
    """Wall seconds, the parent's CPU seconds, its descendants' CPU seconds, and its peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        lines = ["run: echo hello", "expected: {stdout: hello}", "cases:", *(f"  c{n}: {{}}" for n in range(cases))]
        Path(folder, "suite.yaml").write_text("\n".join(lines))
        command, began = [sys.executable, "-c", MEASURED, "run", "suite.yaml", "-j", str(jobs)], time.monotonic()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        return time.monotonic() - began, *map(float, done.stderr.split())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, nargs="+", default=[200, 2000], help="suite sizes, each above 1")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5, help="interleaved rounds, of which the median is shown")
    options = parser.parse_args()
    sizes = [1, *options.cases]
    rounds = [[measure(size, options.jobs) for size in sizes] for _ in range(options.rounds)]
    medians = [[statistics.median(column) for column in zip(*rows, strict=True)] for rows in zip(*rounds, strict=True)]
    print("cases  wall s  parent MB  parent ms/case  workers and teams ms/case")
    for size, (wall, parent, children, memory) in zip(sizes, medians, strict=True):
        extra = [
            (now - base) * 1000 / max(size - 1, 1)
            for now, base in zip((parent, children), medians[0][1:3], strict=True)
        ]
        print(f"{size:5}  {wall:6.2f}  {memory:9.0f}  {extra[0]:14.2f}  {extra[1]:25.2f}")


if __name__ == "__main__":
    main()
