"""Times `scrimmage report` over many stored runs, which are made up so that every metric varies."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scrimmage.history import FORMAT, Failure, History, Log, Result, RunFolder
from scrimmage.metrics import measure
from scrimmage.text.encoding import encode

REASONS = [
    ("failing_tests", "TEST_FAILURE"),
    ("missing_tests", "MISSING_ARTIFACTS"),
    ("incomplete_implementation", "INCOMPLETE_EVIDENCE"),
]


def play(log, chance, difficulty):
    """A builder and two reviewers, of whom one gives scores. Returns whether good work was accepted."""
    clock = 0.0

    def add(type, agent, pause=0.0, **data):
        nonlocal clock
        clock += chance.expovariate(1) * pause
        return log.add(type, data, agent=agent, task=None if type[:4] in ("mode", "tool") else "work", t=clock)

    for _ in range(10):
        add("task.started", "builder", 1)
        for _ in range(chance.randint(1, 4)):
            if chance.random() < 0.05:
                add("fault.injected", "builder", do=chance.choice(["http", "kill"]))
            usage = {"input_tokens": chance.randint(500, 9000), "output_tokens": chance.randint(20, 900)}
            add("model.requested", "builder", 2)
            add("model.replied", "builder", 3, model="gpt-4o", usage=usage)
            call = add("tool.called", "builder", tool=chance.choice(["shell", "read_file"]), id=log.seq)
            add("tool.returned", "builder", 1, id=call.data["id"], is_error=chance.random() < 0.05)
        good = chance.random() > difficulty
        claim = add("task.submitted", "builder", 1)
        add("verify.passed" if good else "verify.failed", "builder", claim=claim.seq, output=str(chance.randint(1, 3)))
        score, reviewer = chance.gauss(0.7 if good else 0.3, 0.2), chance.choice(["critic", "lead"])
        scored = {"score": round(score, 2)} if reviewer == "critic" else {}
        if score > (0.5 if scored else 0.6):
            add("review.approved", reviewer, 8, **scored)
            break
        stage, mode = chance.choices(REASONS, [5, 3, 2])[0]
        add("review.rejected", reviewer, 8, stage=stage, exhaustion_mode=mode, **scored)
    add("run.finished", None, reason="completed")
    return good


def store_runs(root, runs, tests):
    chance = random.Random(1)
    for number in range(runs):
        test = number % tests
        folder = RunFolder(root / f"run-{number}")
        os.makedirs(folder.path)
        log = Log(folder)
        log.add("run.started", {"format": FORMAT}, t=0)
        passed = play(log, chance, 0.2 + 0.6 * test / tests)
        log.close()
        result = Result(
            test_id=f"test-{test}",
            name=f"made-up team :: case {test + 1}",
            status="PASS" if passed else "FAIL",
            failures=[] if passed else [Failure("no_false_done", "bad work was accepted")],
            metrics=measure(History.load(folder.path), passed, folder.history.stat().st_size),
        )
        folder.result.write_bytes(encode(result))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--tests", type=int, nargs="+", default=[1, 10, 200, 1000], help="how many tests share them")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="store the runs here")
    options = parser.parse_args()
    print(f"{'runs':>6} {'tests':>6} {'seconds':>8} {'cpu':>6}")
    for tests in options.tests:
        with tempfile.TemporaryDirectory() as scratch:
            root = (options.keep or Path(scratch)) / f"{tests}-tests"
            store_runs(root, options.runs, tests)
            start, cpu = time.perf_counter(), sum(os.times()[2:4])
            subprocess.run([sys.executable, "-m", "scrimmage", "report", root], check=True, stdout=subprocess.DEVNULL)
            print(
                f"{options.runs:>6} {tests:>6} {time.perf_counter() - start:>8.2f} {sum(os.times()[2:4]) - cpu:>6.2f}"
            )


if __name__ == "__main__":
    main()
