"""What a further run on a real framework costs, warm against cold, and whether its history is the same.

A worker's processor time includes that of all that it has started, so a run's cost is the growth of that between two
results. The cold and the warm worker take turns. It needs `unshare`, and installs three frameworks under .tools.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from msgspec.structs import replace
from timing import OFFLINE, ROOT

from scrimmage.history import History
from scrimmage.run.job import Job
from scrimmage.scenario.load import load
from scrimmage.suite.pool import Pool

TEAMS = {
    "openai-agents": "openai-agents",
    "langgraph": "langgraph",
    "crewai": "frameworks/crewai",
    "google-adk": "frameworks/google-adk",
    "pydantic-ai": "frameworks/pydantic-ai",
}
COMPARED = ("name", "command", "exit_code", "tool", "args", "model", "status", "usage", "stop_reason", "reason")


def processor_seconds():
    return sum(sum(process.cpu_times()[:4]) for process in psutil.Process().children(recursive=True))


def story(folder):
    """Each agent's events in order, since agents that work side by side may take turns in any way."""
    by_agent = {}
    for event in History.load(folder):
        told = [event.type, event.task, *(event.data.get(field) for field in COMPARED)]
        by_agent.setdefault(event.agent, []).append(json.dumps(told))
    return by_agent


def measure(name, rounds):
    scenario = load([str(ROOT / "examples" / TEAMS[name] / "team.yaml")])[0].scenario
    costs = {False: [], True: []}
    stories = []
    with tempfile.TemporaryDirectory() as out, Pool(1) as pool:
        for number in range(rounds + 2):
            for warm in costs:
                job = Job(replace(scenario, warm=warm), f"{out}/{warm}-{number}")
                used, began = processor_seconds(), time.perf_counter()
                pool.submit(job)
                _, result = pool.collect()
                seconds = time.perf_counter() - began
                costs[warm].append((processor_seconds() - used, seconds))
                was_warm = History.load(job.folder).of("process.started")[0].data.get("warm", False)
                if result.status != "PASS" or result.warnings or was_warm != (warm and number > 0):
                    raise SystemExit(f"{name}: {result.status}, warm: {was_warm}, {result.failures} {result.warnings}")
                stories.append(story(job.folder))
    cold, warm = ([*map(statistics.median, zip(*runs[2:], strict=True))] for runs in costs.values())
    cells = [f"{slow:.2f} s | {fast:.2f} s | {slow / fast:.1f}" for slow, fast in zip(cold, warm, strict=True)]
    same = "yes" if all(one == stories[0] for one in stories) else "NO"
    print(f"| {name} | {' | '.join(cells)} | {costs[True][1][0]:.1f} s | {same} |", flush=True)


def programs_of(name):
    sys.path.insert(0, str(ROOT))
    from tests.support.installed import python_with

    requirements = ROOT / "examples" / TEAMS[name] / "requirements.txt"
    return (
        python_with(name, *requirements.read_text().split()) if requirements.exists() else Path(sys.executable).parent
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teams", nargs="*", metavar="TEAM", help=f"some of {', '.join(TEAMS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        return measure(options.teams[0], options.rounds)
    print("| Team | Processor, cold | Warm | Ratio | Wall, cold | Warm | Ratio | First warm run | Same history |")
    print("|---" * 9 + "|", flush=True)
    for name in options.teams or TEAMS:
        with tempfile.TemporaryDirectory() as home:
            env = {"PATH": f"{programs_of(name)}{os.pathsep}{os.environ['PATH']}", "HOME": home, "LANG": "C.UTF-8"}
            inside = [sys.executable, __file__, name, "--inside", f"--rounds={options.rounds}"]
            subprocess.run([*OFFLINE, *inside], env=env, check=True)


if __name__ == "__main__":
    main()
