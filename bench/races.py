"""How many runs it takes to find each planted bug: by plain repeats, by random delays, and by `explore`.

For each team in bench/races it also explores the fixed twin, which must not be flagged. It runs the regression test on
both, and replays the shrunk failure, first as the machine is and then with every core kept busy.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import yaml

FOLDER = Path(__file__).resolve().parent / "races"
SUITE = yaml.safe_load((FOLDER / "races.yaml").read_text())
# Four fair coins make every delay from 0 to 75 ms equally likely, which is many times what a step of these teams takes.
DELAYS = [{"do": "delay", "for": f"{ms}ms", "chance": 0.5} for ms in (5, 10, 20, 40)]


def scrimmage(*arguments, out):
    command = [sys.executable, "-m", "scrimmage", *map(str, arguments), "--json", "--out", out]
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path})
    if done.returncode not in (0, 1):
        sys.exit(f"{' '.join(map(str, command))} ended with {done.returncode}:\n{done.stderr}")
    summary = json.loads(done.stdout)
    [test] = summary["tests"]
    return test | {"exploration": summary.get("exploration", {}).get(test["test_id"])}


class Team:
    def __init__(self, name, options, folder):
        self.name, self.options, self.folder = name, options, folder / name
        self.folder.mkdir()
        self.kinds = SUITE["cases"][name].get("tags", [])
        self.row = {"bug": name, "faults": " ".join(self.kinds) or "-"}
        self.failure = None

    def variant(self, label, twin="planted", faults=()):
        scenario = {key: value for key, value in SUITE.items() if key != "cases"} | SUITE["cases"][self.name]
        scenario |= {"scenario_dir": str(FOLDER), "env": scenario["env"] | {"TWIN": twin}, "faults": list(faults)}
        (file := self.folder / f"{label}.yaml").write_text(yaml.safe_dump(scenario))
        return file

    def repeat(self, file):
        options = self.options
        flags = ["--repeat", options.runs, "--fail-fast", "--seed", options.seed * 1000]
        runs = scrimmage("run", file, *flags, out=file.with_suffix(""))["runs"]
        return next((run["repeat"] for run in runs if run["status"] != "PASS"), f">{options.runs}")

    def explore(self, file):
        flags = [
            "--runs",
            self.options.runs,
            "--seed",
            self.options.seed,
            *(f"--fault-kind={kind}" for kind in self.kinds),
        ]
        return scrimmage("explore", file, *flags, out=file.with_suffix(""))

    def search(self):
        self.row["plain"] = self.repeat(self.variant("plain"))
        self.row["delays"] = self.repeat(self.variant("delays", faults=DELAYS))
        found = self.explore(self.variant("explore"))
        self.row["explore"] = found["exploration"].get("first_failure", f">{self.options.runs}")
        self.failure = found if found["failures"] else None
        twin = self.explore(self.variant("twin", twin="fixed"))
        self.row["twin"] = "clean" if twin["status"] == "PASS" else "FLAGGED"
        self.row["twin's orders"] = f"{twin['exploration']['orders']}{' (all)' * twin['exploration']['exhausted']}"

    def regression(self):
        """Its status with the bug, and then with the fix."""
        self.row["regression"] = "-"
        if not self.failure:
            return
        planted = Path(self.failure["exploration"]["regression"])
        scenario = yaml.safe_load(planted.read_text())
        scenario["env"]["TWIN"] = "fixed"
        fixed = planted.with_name("fixed.yaml")
        fixed.write_text(yaml.safe_dump(scenario))
        tests = [scrimmage("run", file, out=self.folder / "regressions" / file.stem) for file in (planted, fixed)]
        self.row["regression"] = " ".join(test["status"] for test in tests)

    def replay(self, column):
        def same(test):
            diverged = any("diverged" in warning for warning in test["warnings"])
            return not diverged and test["checks"] == self.failure["checks"]

        times = self.options.replays if self.failure else 0
        replays = (scrimmage("replay", self.failure["dir"], out=self.folder / "replays") for _ in range(times))
        self.row[column] = f"{sum(map(same, replays))}/{times}"

    def cost(self):
        """The median explored run of the twin over its median plain run. Nothing else runs meanwhile."""
        file = self.variant("cost", twin="fixed")
        plain = scrimmage("run", file, "--repeat", 9, out=file.with_suffix(""))
        explored = scrimmage("explore", file, "--runs", 9, out=file.with_suffix(""))
        plain, explored = (median(run["duration_ms"] for run in test["runs"]) for test in (plain, explored))
        self.row["cost"] = f"{explored:.0f}/{plain:.0f} ms = {explored / plain:.1f}x"


@contextmanager
def busy_cores():
    burners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for burner in burners:
            burner.kill()
            burner.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teams", nargs="*", metavar="TEAM", help=f"default: all of {', '.join(SUITE['cases'])}")
    parser.add_argument("--runs", type=int, default=50, help="the most runs for each method (default 50)")
    parser.add_argument("--replays", type=int, default=20, help="of each shrunk failure (default 20)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), help="teams at once (default: one a core)")
    parser.add_argument("--out", type=Path, help="keep the runs in this new folder")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that no busy process is left behind.
    if unknown := set(options.teams) - set(SUITE["cases"]):
        parser.error(f"no team is called {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        (folder := options.out or Path(scratch)).mkdir(parents=True, exist_ok=True)
        teams = [Team(name, options, folder) for name in options.teams or SUITE["cases"]]

        def phase(title, work, spread=pool.map):
            print(f"{title}...", file=sys.stderr)
            list(spread(work, teams))

        phase("searching", Team.search)
        phase("running the regression tests", Team.regression)
        phase("replaying", lambda team: team.replay("replays"))
        with busy_cores():
            phase("replaying with busy cores", lambda team: team.replay("when busy"))
        phase("timing", Team.cost, map)
    table = [list(teams[0].row), *([str(cell) for cell in team.row.values()] for team in teams)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    print("plain, delays, explore: runs to the first failure. cost: an explored run over a plain run.\n")
    for row in table:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


if __name__ == "__main__":
    main()
