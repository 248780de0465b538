"""How `explore` does on the larger teams of bench/teams, over many seeds: finding, shrinking, and the story.

Of two figures in a cell, the first is the median and the second the most.
"""

import argparse
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from statistics import median

import yaml
from races import busy_cores, scrimmage


def explore(folder, case, flags, seed):
    with tempfile.TemporaryDirectory() as out:
        return scrimmage("explore", folder / "teams.yaml", "-k", case, "--seed", seed, *flags, out=out)


def is_true(story, truth):
    """It has as many lines as the bug needs, and they name its requests."""
    *lines, _ending = story
    choices = [names if isinstance(names, list) else [names] for names in truth["names"]]
    return len(lines) == truth["lines"] and all(any(name in " ".join(lines) for name in names) for names in choices)


def row(name, truth, options, pool):
    def tests(twin, seeds):
        return list(pool.map(lambda seed: explore(options.folder, f"{name} {twin}", truth["flags"], seed), seeds))

    seeds = range(options.first_seed, options.first_seed + options.seeds)
    found = [test["exploration"]["findings"][0] for test in tests("bug", seeds) if test["failures"]]
    with busy_cores() if options.busy else nullcontext():
        twins = tests("sound", seeds[: options.twins])
    for finding in found:
        if not is_true(finding["story"], truth):
            print(f"{name}: untrue story:", *finding["story"], sep="\n  ")
    runs = [finding["first_failure"] for finding in found] or [0]
    shrinks = [finding["shrink_runs"] for finding in found] or [0]
    return [
        name,
        truth["replies"],
        f"{len(found)} of {len(seeds)}",
        f"{median(runs):g}, {max(runs)}",
        f"{median(shrinks):g}, {max(shrinks)}",
        sum(is_true(finding["story"], truth) for finding in found),
        sum(bool(finding["reproduced"]) for finding in found),
        f"{sum(test['status'] != 'PASS' for test in twins)} of {len(twins)}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teams", nargs="*", metavar="TEAM", help="default: all")
    parser.add_argument("--folder", type=Path, default=Path(__file__).resolve().parent / "teams")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--twins", type=int, default=2, help="explore the sound twin with so many seeds (default 2)")
    parser.add_argument("--busy", action="store_true", help="keep every core busy while the twins are explored")
    parser.add_argument("-j", "--jobs", type=int, default=2, help="explorations at once (default 2)")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that no busy process is left behind.
    truths = yaml.safe_load((options.folder / "truth.yaml").read_text())
    if unknown := set(options.teams) - set(truths):
        parser.error(f"no team is called {', '.join(sorted(unknown))}")
    print("| Team | Replies | Found | At run | Shrunk in | True stories | Reproduced | Twins flagged |")
    print("|---" * 8 + "|")
    with ThreadPoolExecutor(options.jobs) as pool:
        for name in options.teams or truths:
            print(f"| {' | '.join(map(str, row(name, truths[name], options, pool)))} |", flush=True)


if __name__ == "__main__":
    main()
