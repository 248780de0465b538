"""Ends runs at random moments by timeout, SIGINT, SIGTERM and SIGKILL, and counts what they leave behind."""

import argparse
import json
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from timing import SCRIMMAGE

from scrimmage.history import History, RunFolder
from scrimmage.sandbox.descendants import is_alive

ENDINGS = ["timeout", "SIGINT", "SIGTERM", "SIGKILL"]
# Every child stays in the workspace, which is how a survivor is known.
TEAM = """
env -i setsid sleep 60 </dev/null >/dev/null 2>&1 &
(sleep 60 &)
{stubborn}
while :; do echo '{{"type": "tick"}}' >> events.jsonl; mkdir -p "$TMPDIR/$$"; (sleep 0.05 &); sleep 0.005; done
"""


def end_one(seed, root):
    chance, ending = random.Random(seed), ENDINGS[seed % len(ENDINGS)]
    folder = Path(root, str(seed))
    (folder / "tmp").mkdir(parents=True)
    moment = chance.expovariate(1 / 0.04) + 0.001  # Most fall early, where a run is being set up.
    stubborn = "sh -c \"trap '' TERM; exec sleep 60\" &" if chance.random() < 0.25 else ""
    scenario = {"run": TEAM.format(stubborn=stubborn), "events": [{"file": "events.jsonl"}], "expected": {}}
    (folder / "team.yaml").write_text(json.dumps(scenario | {"timeout": moment if ending == "timeout" else 60}))
    command = subprocess.Popen(
        [SCRIMMAGE, "run", "team.yaml", "--out", "out"],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder / "tmp")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    if ending != "timeout":
        while not (folder / "out").exists():  # The clock starts just before the worker does.
            time.sleep(0.001)
        time.sleep(moment)
        os.killpg(command.pid, getattr(signal, ending))
    output, _ = command.communicate(timeout=50)  # The worker shares the pipe, so this waits for it too.
    histories = [History.load(run.path) for run in RunFolder.under(folder / "out")]
    return ending, Counter(
        {
            "runs": 1,
            "with the team started": any(history.of("process.started") for history in histories),
            "processes left": survivors(folder),
            "folders left": len(list((folder / "tmp").iterdir())),
            "histories opened": len(histories),
            "passed": command.returncode == 0,
            "tracebacks": b"Traceback" in output,
        }
    )


def survivors(folder):
    count = 0
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            count += is_alive(process) and process.cwd().startswith(f"{folder}/")
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("-j", type=int, default=3, dest="jobs")
    options = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Else the commands would inherit it as ignored.
    totals = {ending: Counter() for ending in ENDINGS}
    with tempfile.TemporaryDirectory() as root, ThreadPoolExecutor(options.jobs) as pool:
        for ending, counts in pool.map(partial(end_one, root=root), range(options.runs)):
            totals[ending].update(counts)
    columns = list(counts)
    print(f"| Ending | {' | '.join(column.capitalize() for column in columns)} |\n{'|---' * (len(columns) + 1)}|")
    for ending, counts in totals.items():
        print(f"| {ending} | {' | '.join(str(int(counts[column])) for column in columns)} |")


if __name__ == "__main__":
    main()
