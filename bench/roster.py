"""Measures rosters of built-in agents: how soon they are ready, how soon work is assigned, and how a run scales."""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from scrimmage.history import History


def scenario(agents, tasks):
    """A planner, a reviewer for every four builders, and as many chains of tasks as there are builders."""
    reviewers = max(1, (agents - 1) // 5)
    builders = agents - 1 - reviewers
    return {
        "agents": {
            "planner": {"backend": "builtin"},
            "builder": {"backend": "builtin", "count": builders},
            "reviewer": {"backend": "builtin", "count": reviewers},
        },
        "tasks": {f"t{n}": {"needs": [f"t{n - builders}"] if n >= builders else []} for n in range(tasks)},
        "rules": ["tasks_completed", "dependencies_respected", "one_owner_per_task", "reviewed_before_done"],
        "timeout": "30m",
    }


def cpu_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(agents, tasks):
    with tempfile.TemporaryDirectory() as folder:
        file, before = Path(folder, "roster.yaml"), cpu_seconds()
        file.write_text(json.dumps(scenario(agents, tasks)))
        command = [sys.executable, "-m", "scrimmage", "run", file, "--json", "--out", Path(folder, "out")]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"the run failed:\n{done.stdout}{done.stderr}")
        history = History.load(json.loads(done.stdout)["tests"][0]["runs"][0]["dir"])
    ready, end = history.of("agent.joined")[-1].t, history.events[-1].t
    # From the moment that a task could start until the planner, through its model, has given it to a builder.
    offered = {
        e.data["text"].split()[2]: e.t for e in history.of("message.sent") if e.data["text"].startswith("Assign")
    }
    waits = [(event.t - offered[event.task]) * 1000 for event in history.of("task.assigned")]
    return ready, waits[0], statistics.median(waits), end, (end - ready) * 1000 / tasks, cpu_seconds() - before


def size(text):
    agents, tasks = map(int, text.split("x"))
    if agents < 3 or tasks < 1:
        raise ValueError(text)
    return agents, tasks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sizes",
        nargs="*",
        type=size,
        default=[(9, 1), (9, 100), (100, 1000)],
        metavar="AGENTSxTASKS",
        help="default: 9x1 9x100 100x1000. A wait includes the queue for the planner, so 9x1 shows the bare latency",
    )
    parser.add_argument("--runs", type=int, default=3, help="the medians are of this many runs (default 3)")
    options = parser.parse_args()
    columns = ["agents", "tasks", "ready s", "first assigned ms", "median wait ms", "run s", "ms a task", "CPU s"]
    print(*columns, sep="  ")
    for agents, tasks in options.sizes:
        runs = [measure(agents, tasks) for _ in range(options.runs)]
        row = [agents, tasks, *(f"{statistics.median(column):.2f}" for column in zip(*runs, strict=True))]
        print(*(str(cell).rjust(len(name)) for cell, name in zip(row, columns, strict=True)), sep="  ", flush=True)


if __name__ == "__main__":
    main()
