"""Times whole commands, side by side."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]


def scrimmage_beside(python):
    """The command in that Python's environment. Its link is not followed, which would lead out of it."""
    return str(Path(python).absolute().with_name("scrimmage"))


SCRIMMAGE = scrimmage_beside(sys.executable)

# It runs inside the namespace, so that making the namespace is not timed. wait4 gives the largest process's memory.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
pid = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
_, status, usage = os.wait4(pid, 0)
seconds = time.perf_counter() - start
cpu = usage.ru_utime + usage.ru_stime
print(seconds, cpu, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status), file=open(sys.argv[1], "w"))
"""
OFFLINE = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "offline"]
_QUIET = {"DO_NOT_TRACK": "1", "PROMPTFOO_DISABLE_TELEMETRY": "1", "PROMPTFOO_DISABLE_UPDATE": "1"}


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def once(command, folder, home=None):
    """Times a command that has only a loopback, a HOME of its own, and no variables of yours."""
    time.sleep(0.05)  # Lets the kernel finish tearing down the last namespace.
    home = home or Path(folder, "home")
    home.mkdir(exist_ok=True)
    env = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]), "HOME": str(home), **_QUIET}
    with tempfile.NamedTemporaryFile("r") as figures, tempfile.TemporaryFile("w+") as output:
        stopwatch = [sys.executable, "-ISc", _STOPWATCH, figures.name]
        subprocess.run([*OFFLINE, *stopwatch, *command], cwd=folder, env=env, stdout=output, stderr=output, check=True)
        *timing, code = map(float, figures.read().split())
        if code:
            output.seek(0)
            raise SystemExit(f"{command} exited with {code:g}:\n{output.read()[-2000:]}")
    return Timing(*timing)


def medians(commands, rounds):
    """For each name in `commands`, which maps it to (command, folder): the medians of interleaved runs."""
    runs = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, (command, folder) in commands.items():
            runs[name].append(once(command, folder))
    # The first round only fills caches.
    return {name: Timing(*map(statistics.median, zip(*figures[1:], strict=True))) for name, figures in runs.items()}
