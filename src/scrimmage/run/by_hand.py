"""A run that starts no process: the gateway and the board, for a team that the user runs by hand."""

import asyncio
import signal
from collections.abc import Callable, Mapping

import uvloop
from msgspec.structs import replace

from scrimmage.errors import InternalError, UsageError
from scrimmage.models.variables import variable_names
from scrimmage.run.execution import execute
from scrimmage.run.job import Job
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.agents import Agent, Board
from scrimmage.scenario.model import Scenario

_YEAR = 365 * 86400

Announce = Callable[[dict[str, str]], None]


def serve(scenario: Scenario, folder: str, announce: Announce) -> None:
    """Serves until a signal comes, and stores the run in `folder`. `announce` gets the variables for a client."""
    uvloop.run(_serve(Job(_without_processes(scenario), folder), announce))


def _without_processes(scenario: Scenario) -> Scenario:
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


async def _serve(job: Job, announce: Announce) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    async def until_stopped(variables: Mapping[str, str]) -> None:
        for_clients = ("SCRIMMAGE_URL", "SCRIMMAGE_BOARD", "SCRIMMAGE_TOKEN", *variable_names())
        announce({name: value for name, value in variables.items() if name.startswith(for_clients)})
        await stop.wait()

    result = await execute(job, Supervisor(), subreaper=False, by_hand=until_stopped)
    if result.status == "ERROR":
        raise InternalError(result.failures[0].message)
    if not stop.is_set():
        raise UsageError(result.failures[0].message)
