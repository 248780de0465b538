"""How long a default hunt takes on two agents. It needs `unshare`, and installs two frameworks under .tools."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from timing import OFFLINE, ROOT, SCRIMMAGE
from warm import programs_of

TEAMS = ROOT / "bench" / "hunts"


def python_for(name):
    requirements = TEAMS / name / "requirements.txt"
    if not requirements.exists():
        return programs_of(name) / "python"
    sys.path.insert(0, str(ROOT))
    from tests.support.installed import python_with

    return python_with(f"hunted-{name}", *requirements.read_text().split()) / "python"


def hunt(name, seed):
    python = python_for(name)
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "LANG": "C.UTF-8"}
        command = [SCRIMMAGE, "hunt", "--json", f"--seed={seed}", f"--out={home}/out", "--", python, "team.py"]
        began = time.perf_counter()
        done = subprocess.run([*OFFLINE, *command], cwd=TEAMS / name, env=env, stdout=subprocess.PIPE, check=False)
        seconds = time.perf_counter() - began
    summary = json.loads(done.stdout)
    if "gets_through" in summary["tests"][0]["checks"]:
        raise SystemExit(f"{name}: {summary['tests'][0]['failures']}")
    return seconds, summary


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teams", nargs="*", metavar="TEAM", default=sorted(os.listdir(TEAMS)))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print("| Team | Median | Slowest | Runs | Findings |\n" + "|---" * 5 + "|", flush=True)
    for name in options.teams:
        seconds, summaries = zip(*(hunt(name, seed) for seed in range(1, options.seeds + 1)), strict=True)
        runs = statistics.median(told["runs"] for summary in summaries for told in summary["coverage"].values())
        findings = sorted({finding["id"] for summary in summaries for finding in summary["findings"]})
        times = f"{statistics.median(seconds):.0f} s | {max(seconds):.0f} s"
        print(f"| {name} | {times} | {runs:g} | {', '.join(findings) or 'none'} |", flush=True)


if __name__ == "__main__":
    main()
