"""`scrimmage serve`."""

import asyncio
import os
import shlex
import signal
import sys
from argparse import ArgumentParser, Namespace

import uvloop
from msgspec.structs import replace

from scrimmage.cli import PASSED
from scrimmage.cli.options import MODES
from scrimmage.cli.output import print_json
from scrimmage.errors import InternalError, UsageError
from scrimmage.models.providers import client_variables
from scrimmage.run.job import Job
from scrimmage.run.perform import perform
from scrimmage.run.secrets import stage_for
from scrimmage.scenario.agents import Agent, Board
from scrimmage.scenario.load import load
from scrimmage.scenario.model import Scenario
from scrimmage.suite.store import Store
from scrimmage.text.terminal import printable

_YEAR = 365 * 86400


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", help='a scenario that gives the script, agents and tasks; without one, models say "OK"'
    )
    parser.add_argument("-k", dest="case", metavar="TEXT", help="the first case whose name contains this")
    parser.add_argument("--models", type=str.lower, choices=MODES, help="where replies come from")
    parser.add_argument("--out", metavar="DIR", help="where the history is stored (default: in .scrimmage)")
    parser.add_argument("--json", action="store_true", help="print the variables as one JSON object")


def main(options: Namespace) -> int:
    scenario = _by_hand(_chosen(options))
    if options.models:
        scenario = replace(scenario, models=replace(scenario.models, mode=options.models))
    job = Job(scenario, Store(options.out, shared=True).folder(scenario.id))
    uvloop.run(_serve(job, options.json))
    print(printable(f"stopped; to see what happened: scrimmage show {shlex.quote(job.folder)}"), file=sys.stderr)
    return PASSED


def _chosen(options: Namespace) -> Scenario:
    if options.file is None:
        return Scenario(name="serve", id="serve", scenario_dir=os.getcwd(), script={"*": ["OK"]})
    # A file for use by hand need not run or check anything.
    for test in load([options.file], defaults={"run": "true", "expected": {"exit_code": 0}}):
        if (options.case or "").casefold() in test.scenario.name.casefold():
            return test.scenario
    raise UsageError(f"{options.file} has no test" + (f' whose name contains "{options.case}"' if options.case else ""))


def _by_hand(scenario: Scenario) -> Scenario:
    """What the gateway and the board need, and nothing that would start a process."""
    kept = ("name", "id", "scenario_dir", "roles", "script", "models", "faults", "rules")
    return Scenario(
        **{key: getattr(scenario, key) for key in kept},
        agents={
            name: Agent(agent.match, agent.family, agent.role_for(name), model=agent.model, count=agent.count)
            for name, agent in scenario.agents.items()
        },
        tasks={name: replace(task, verify=None) for name, task in scenario.tasks.items()},
        board=scenario.board or Board(),
        timeout=_YEAR,
        max_requests=10**9,
    )


async def _serve(job: Job, as_json: bool) -> None:
    stage, stop = stage_for(job), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    async def announce() -> None:
        ours = ("SCRIMMAGE_URL", "SCRIMMAGE_BOARD", "SCRIMMAGE_TOKEN", *client_variables(""))
        env = {name: value for name, value in stage.env.items() if name.startswith(ours)}
        if as_json:
            print_json({"format": 1, "url": stage.site.url, "dir": job.folder, "env": env})
        else:
            print("\n".join(f"export {name}={shlex.quote(value)}" for name, value in env.items()))
        sys.stdout.flush()
        print("serving the gateway and the board; Ctrl-C stops", file=sys.stderr)
        await stop.wait()

    stage.drivers.append(announce)
    result = await perform(stage, subreaper=False)
    if result.status == "ERROR":
        raise InternalError(result.failures[0].message)
    if not stop.is_set():
        raise UsageError(result.failures[0].message)
