"""The work of speed.py, done in turns by this Scrimmage and by another. Each is used only through its command."""

import json
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import commands
import exploring
import gateway
import judging
import roster
from timing import SCRIMMAGE, once

CONNECTIONS = 64


class Workload(NamedTuple):
    name: str
    """With {} for its size."""
    size: int
    rounds: int
    prepare: Callable
    """Takes a folder and the size. Gives a function from a program and a HOME to wall and processor seconds."""


def command(folder, *words):
    def measure(program, home):
        timing = once([program, *words], folder, home)
        return timing.seconds, timing.cpu_seconds

    return measure


def usage(folder, size):
    return command(folder, "--help")


def cases(folder, size):
    words, _ = commands.commands(folder, size)["Scrimmage"]
    return command(folder, *words[1:])


def requests(request, folder, size):
    count = max(size, CONNECTIONS)

    def measure(program, home):
        server = partial(gateway.scrimmage, program=program)
        rate, microseconds, _ = gateway.measure(server, request, count, CONNECTIONS)
        return count / rate, count * microseconds / 1e6

    return measure


def explored(turns, folder, size):
    exploring.Team(3, "processes", "urllib", turns).write(folder)
    return command(folder, "explore", "team.yaml", "-j", "1", "--runs", str(size))


def judged(folder, size):
    judging.write(folder, size)
    return command(folder, "check", ".")


def rostered(agents, folder, size):
    (folder / "roster.yaml").write_text(json.dumps(roster.scenario(agents, size)))
    return command(folder, "run", "roster.yaml")


WORKLOADS = {
    "commands": [
        Workload("`--help`", 1, 15, usage),
        Workload("{} case", 1, 31, cases),
        Workload("{:,} cases", 200, 11, cases),
        Workload("{:,} cases", 2000, 3, cases),
    ],
    "gateway": [
        Workload(f"{name}, {{:,}} times", int(15_000 * share), 5, partial(requests, request))
        for name, (request, share) in gateway.WORK.items()
    ],
    "exploring": [
        Workload("{} runs of 12 replies", 10, 5, partial(explored, 4)),
        Workload("{} runs of 120 replies", 10, 5, partial(explored, 40)),
    ],
    "judging": [Workload("{:,} events", 100_000, 7, judged), Workload("{:,} events", 500_000, 3, judged)],
    "roster": [
        Workload("9 agents, {} task", 1, 7, partial(rostered, 9)),
        Workload("9 agents, {} tasks", 100, 5, partial(rostered, 9)),
        Workload("50 agents, {} tasks", 300, 3, partial(rostered, 50)),
    ],
}


def compare(parts, other, quick):
    print(f"This: {SCRIMMAGE}\nOther: {other}\nMedians, in seconds. A ratio above 1 says that this one is slower.\n")
    print("| Part | Work | This | Other | Ratio | This, CPU | Other, CPU | Ratio |\n" + "|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as top:
        sides = [(SCRIMMAGE, Path(top, "this")), (other, Path(top, "other"))]
        for part in parts:
            # A first, small round fills each side's caches: of bytecode, and of prices.
            medians_of(shrunk(WORKLOADS[part][0]), sides)
            for workload in WORKLOADS[part]:
                if quick:
                    workload = shrunk(workload)
                (wall, cpu), (other_wall, other_cpu) = medians_of(workload, sides)
                name = workload.name.format(workload.size)
                print(f"| {part} | {name} | {cells(wall, other_wall)} | {cells(cpu, other_cpu)} |", flush=True)


def shrunk(workload):
    return workload._replace(size=max(1, workload.size // 100), rounds=1)


def medians_of(workload, sides):
    """For each side, its wall and its processor seconds. The sides take turns at going first."""
    samples = {side: [] for side in sides}
    with tempfile.TemporaryDirectory() as folder:
        measure = workload.prepare(Path(folder), workload.size)
        for number in range(workload.rounds):
            for side in reversed(sides) if number % 2 else sides:
                samples[side].append(measure(*side))
    return [[statistics.median(column) for column in zip(*samples[side], strict=True)] for side in sides]


def cells(ours, theirs):
    ratio = f"{ours / theirs:.2f}" if theirs else "-"
    return f"{ours:.3f} | {theirs:.3f} | {ratio}"
