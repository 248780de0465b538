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
VOLATILE = {"started_at", "pid", "warm", "latency_ms", "duration_ms"}


def processor_seconds():
    return sum(sum(process.cpu_times()[:4]) for process in psutil.Process().children(recursive=True))


def events_of(folder):
    """With all their data, and so with the digest of each prompt, but for clocks and pids.

    Those of `verify` come last, since it runs beside the end of the team.
    """
    events = sorted(History.load(folder), key=lambda event: "verify" in (event.data.get("name"), event.type[:6]))
    return [
        json.dumps([event.type, event.agent, event.task, {k: v for k, v in event.data.items() if k not in VOLATILE}])
        for event in events
    ]


def likeness(cold, warm):
    """Agents that work side by side take turns in any order. Then only each event's type, agent and task can agree."""
    if all(events in cold for events in warm):
        return "yes"
    kinds = {str(sorted(str(json.loads(event)[:3]) for event in events)) for events in cold + warm}
    return "in another order" if len(kinds) == 1 else "NO"


def measure(name, rounds):
    scenario = load([str(ROOT / "examples" / TEAMS[name] / "team.yaml")])[0].scenario
    costs = {False: [], True: []}
    histories = {False: [], True: []}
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
                histories[warm].append(events_of(job.folder))
    cold, warm = ([*map(statistics.median, zip(*runs[2:], strict=True))] for runs in costs.values())
    cells = [f"{slow:.2f} s | {fast:.2f} s | {slow / fast:.1f}" for slow, fast in zip(cold, warm, strict=True)]
    same = likeness(histories[False], histories[True])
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
