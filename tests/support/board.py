"""A board in process, with a clock that the test moves."""

from contextlib import asynccontextmanager

import httpx
import pytest

from scrimmage.history import History, Log, RunFolder
from scrimmage.roster.board import Board, Refused
from scrimmage.roster.board.http import serve
from scrimmage.scenario.model import Scenario
from scrimmage.spec import dump, read
from scrimmage.web import Site
from tests.support.exchange import pipeline

TEAM = {
    "lead": {"role": "planner"},
    "ann": {"role": "builder"},
    "bob": {"role": "builder"},
    "rita": {"role": "reviewer"},
}


class Table:
    """`table.ann("claim_task", task_id="a")` makes a call as ann."""

    def __init__(self, folder, agents=TEAM, hold=None, faults=(), **keys):
        scenario = read(Scenario, {"agents": agents, "run": "true", "rules": ["no_leaks"], **keys})
        self.log, self.events, self.time = Log(RunFolder(folder)), [], 0.0
        self.log.watch(self.events.append)
        profiles = {name: dump(agent) for name, agent in scenario.members.items()}
        self.log.add("run.started", {"format": 1, "agents": profiles, "roles": dump(scenario.roles)})
        for name, task in scenario.tasks.items():
            self.log.add("task.created", {"needs": task.needs}, source="scenario", task=name)
        parts = scenario.members, scenario.tasks, scenario.roles, scenario.board
        self.board = Board(self.log, *parts, pipeline=pipeline(self.log, faults, hold), now=lambda: self.time)

    def __getattr__(self, agent):
        return lambda tool, **args: self.board.apply(agent, tool, args)

    @property
    def history(self):
        return History(self.events)

    def seen(self, *types):
        return [(event.agent, event.task) for event in self.history.of(*types)]

    def refusal(self, agent, tool, **args):
        """The reason, once it is shown that the call was recorded and did nothing else."""
        self.board.members.join(self.board.members[agent])
        before = len(self.events)
        with pytest.raises(Refused) as raised:
            self.board.apply(agent, tool, args)
        [event] = self.events[before:]
        assert (event.type, event.agent, event.data["action"]) == ("action.refused", agent, tool)
        return raised.value.reason

    def build(self, agent, task):
        self.board.apply(agent, "claim_task", {"task_id": task})
        return self.board.apply(agent, "submit_task", {"task_id": task})

    def inbox(self, agent):
        return [message.text for message in self.board.mail.inbox(agent)]

    def wait(self, seconds):
        self.time += seconds
        self.board.tick()

    def bearer(self, agent):
        return {"authorization": f"Bearer {self.board.token(agent)}"}

    @asynccontextmanager
    async def served(self):
        """An HTTP client whose base URL is the board's."""
        self.crashes = []
        async with (
            Site(self.crashes.append) as site,
            serve(self.board, site) as url,
            httpx.AsyncClient(base_url=url, trust_env=False, timeout=None, verify=False) as client,
        ):
            yield client
