"""Times `scrimmage proposals` on made-up runs, start-up included and embeddings aside."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scrimmage.history import FORMAT, Log, RunFolder
from scrimmage.proposals.raising import Flagger

FLAGS_PER_RUN = 100


def make_runs(folder, flags):
    """Two flags a turn, and ten a subject."""
    for first in range(0, flags, FLAGS_PER_RUN):
        (run := folder / f"run-{first}").mkdir(parents=True)
        log = Log(RunFolder(run))
        log.add("run.started", {"format": FORMAT, "seed": first})
        flagger = Flagger(log)
        for number in range(first, min(first + FLAGS_PER_RUN, flags)):
            name = f"tool_{number % max(flags // 10, 1)}"
            arguments = {
                "flag_type": "new_tool",
                "details": {"tool_name": name, "tool_purpose": "Read a file of some kind", "use_case": "One came"},
                "severity": ("info", "warning", "critical")[number % 3],
                "rationale": "The task cannot be done without it",
                "context": {"turn_id": f"turn_{number // 2}", "user_id": f"user_{number % 97}"},
            }
            flagger.call(f"agent-{number % 7}", arguments)
        log.close()


def measure(folder, *arguments):
    """Seconds, peak megabytes and the JSON of one command."""
    command = [sys.executable, "-m", "scrimmage", "proposals", *arguments, "--json"]
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flags", type=int, nargs="+", default=[100, 1000, 100_000], metavar="N")
    steps = {
        "analyze": ["analyze", "runs", "--no-link"],
        "analyze again": ["analyze", "runs", "--no-link"],
        "query": ["flags", "runs", "--severity", "critical"],
        "list": ["list"],
    }
    sizes = parser.parse_args().flags
    print(f"{'flags':>8}  {'command':<14}{'seconds':>8}{'peak MB':>9}")
    for flags in sizes:
        with tempfile.TemporaryDirectory() as folder:
            make_runs(Path(folder, "runs"), flags)
            for label, arguments in steps.items():
                seconds, megabytes, output = measure(folder, *arguments)
                print(f"{flags:8}  {label:<14}{seconds:8.2f}{megabytes:9.0f}", flush=True)
            if sum(one["evidence"]["total_flags"] for one in json.loads(output)["proposals"]) != flags:
                sys.exit("flags were lost or doubled")


if __name__ == "__main__":
    main()
