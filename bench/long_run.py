"""Shows whether Scrimmage's own memory stays flat while a long run goes on. Needs redis-server."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

EXAMPLES = Path(__file__).parents[1] / "examples"


def busy_scenario(seconds):
    """Ping-pong with the Redis team, as fast as it answers."""
    envelope = {"sender": "human", "recipient": "orchestrator", "message": "Continue (${TURN})."}
    turn = [
        {"redis": {"stream": "team:mailbox/orchestrator", "fields": envelope}},
        {"wait": {"type": "message.sent", "data": {"to": "human"}}},
    ]
    return {
        "scenario_dir": str(EXAMPLES / "redis-team"),
        "env": {"TARGET_CONTEXT_SIZE": 100},
        "services": {
            "redis": {
                "run": "exec redis-server --port $REDIS_PORT --bind 127.0.0.1 --save ''",
                "ready": {"port": True},
            },
            "orchestrator": {"run": [sys.executable, "${SCENARIO_DIR}/agent.py", "orchestrator"], "ready": "listening"},
        },
        "events": [{"redis": "redis://127.0.0.1:${REDIS_PORT}"}],
        "script": {"main": "Shall I go on?"},
        "steps": [{"repeat": {"for": seconds, "steps": turn}}],
        "max_requests": 10**9,
        "timeout": seconds + 600,
        "rules": ["no_leaks"],
    }


def own_megabytes(command):
    """The command and its workers, which are forks of it; not the team."""
    with suppress(psutil.Error):
        workers = [child for child in command.children() if child.cmdline() == command.cmdline()]
        return sum(process.memory_info().rss for process in [command, *workers]) / 2**20
    return 0


def measure(scenario, out):
    arguments = [sys.executable, "-m", "scrimmage", "run", scenario, "--out", out]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = psutil.Popen(arguments, env=os.environ | {"SCRIMMAGE_SOAK": "1", "PATH": path}, stdout=subprocess.PIPE)
    samples, started = [], time.monotonic()
    while command.poll() is None:
        samples.append((time.monotonic() - started, own_megabytes(command)))
        time.sleep(0.1)
    print(command.stdout.read().decode())
    if command.returncode:
        sys.exit("the run failed")
    with next(Path(out).rglob("history.jsonl")).open("rb") as history:
        return samples, [json.loads(line)["t"] for line in history]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", help="a file with one test, to run at full length")
    parser.add_argument("--seconds", type=float, default=300, help="with no scenario: how long to play ping-pong")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        busy = Path(folder, "busy.yaml")
        busy.write_text(json.dumps(busy_scenario(options.seconds)))
        samples, times = measure(options.scenario or busy, Path(folder, "out"))
    print(f"{'seconds':>8} {'events':>9} {'MB':>7}")
    for share in (0.1, 0.25, 0.5, 0.75, 0.95):
        at, megabytes = min(samples, key=lambda sample: abs(sample[0] - share * times[-1]))
        print(f"{at:8.0f} {sum(t <= at for t in times):9,} {megabytes:7.1f}")
    print(f"{'peak':>8} {len(times):9,} {max(size for _, size in samples):7.1f}  (judging reads the history back)")


if __name__ == "__main__":
    main()
