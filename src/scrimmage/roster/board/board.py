"""The board's parts, and the one door through which every call passes."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from inspect import isawaitable
from typing import Any

from scrimmage.exchange.base import Endpoint, Exchange, Outcome
from scrimmage.exchange.channels import BOARD
from scrimmage.exchange.choices import Choices
from scrimmage.exchange.pipeline import Pipeline
from scrimmage.history import Log
from scrimmage.roster.board.audit import Audit
from scrimmage.roster.board.dispatch import Dispatch
from scrimmage.roster.board.documents import Documents
from scrimmage.roster.board.mail import Mail
from scrimmage.roster.board.members import MAIN, Members
from scrimmage.roster.board.refusals import Refused, no_such
from scrimmage.roster.board.registry import Registry
from scrimmage.roster.board.tasks import Tasks
from scrimmage.roster.board.tool import Tool
from scrimmage.roster.board.votes import Votes
from scrimmage.roster.board.work import Work
from scrimmage.scenario.agents import Agent, Role
from scrimmage.scenario.agents import Board as Settings
from scrimmage.scenario.tasks import Task
from scrimmage.web import Request

TICK_SECONDS = 0.1


class BoardCall(Exchange, kw_only=True):
    """The `meaning` of its outcome is what `apply` returns."""

    channel = BOARD

    apply: Callable[[], Any]


class Board(Endpoint[BoardCall]):
    """A state machine whose only output is events. No tool of its own awaits anything, so each call is atomic."""

    def __init__(
        self,
        log: Log,
        agents: Mapping[str, Agent] = {},
        tasks: Mapping[str, Task] = {},
        roles: Mapping[str, Role] = {},
        settings: Settings | None = None,
        *,
        tokens: Mapping[str, str] = {},
        pipeline: Pipeline | None = None,
        choices: Choices | None = None,
        now: Callable[[], float] | None = None,
    ) -> None:
        """`tasks` are taken to be in the log already. An agent that `tokens` lacks gets a new one."""
        now = now or log.now
        self.settings = settings = settings or Settings()
        self._pipeline = pipeline or Pipeline()
        self.audit = audit = Audit(log, settings.enforce)
        self.members = members = Members(audit, tokens)
        self.mail = mail = Mail(audit, members, self._pipeline)
        self.tasks = Tasks(audit, tasks)
        self.dispatch = Dispatch(audit, members, self.tasks, mail, settings)
        self.work = work = Work(audit, members, self.tasks, self.dispatch, settings)
        self.registry = registry = Registry(audit, members, roles, now)
        self._votes = votes = Votes(audit, members, mail, now, choices or Choices())
        documents = Documents(audit)
        for name, agent in agents.items():
            registry.enrol(name, agent)
        if MAIN not in members:
            registry.enrol(MAIN, Agent()).state = "outside"
        self.tools: dict[str, Tool] = {}
        offered: list[Callable[..., Any]] = [
            *(work.create_task, work.list_tasks, work.assign_task, work.claim_task, work.submit_task),
            *(work.release_task, work.request_review, work.review_task, work.claim_done),
            *(mail.send_message, mail.read_channel, mail.read_inbox, mail.ack_inbox),
            *(documents.list_documents, documents.read_document, documents.write_document),
            *(votes.open_vote, votes.cast_vote, votes.read_vote),
            *(registry.list_agents, registry.heartbeat, registry.spawn_agent, registry.remove_agent),
            *(registry.protect_agent, registry.leave_team),
        ]
        for function in offered:
            self.add_tool(Tool.of(function))

    def add_tool(self, tool: Tool) -> None:
        """Offers a tool on both faces, to every role that permits its name."""
        self.tools[tool.name] = tool

    def token(self, agent: str) -> str:
        return self.members[agent].token

    def apply(self, agent: str, tool: str, args: Mapping[str, Any] = {}) -> Any:
        """Makes a call at once. Raises `Refused`, which is recorded."""
        with self.acting(agent, tool):
            if tool not in self.tools:
                raise no_such("tool", tool, self.tools)
            return self.tools[tool].run(agent, dict(args))

    async def call(self, agent: str, tool: str, args: Mapping[str, Any] = {}, request: Request | None = None) -> Any:
        """Makes a call when it is its turn."""
        if tool == "heartbeat":  # Held back, it would make a live agent seem dead.
            return self.apply(agent, tool, args)
        return await self.in_turn(agent, tool, request, lambda: self.apply(agent, tool, args))

    async def in_turn(self, agent: str, tool: str, request: Request | None, apply: Callable[[], Any]) -> Any:
        outcome = await self._pipeline.carry(BoardCall(agent=agent, action=tool, request=request, apply=apply), self)
        return outcome.meaning

    async def answer(self, call: BoardCall) -> Outcome:
        result = call.apply()
        if not isawaitable(result):
            return Outcome(meaning=result)
        try:
            return Outcome(meaning=await result)
        except Refused as refusal:
            self.audit.refused(call.agent, call.action, refusal)
            raise

    @contextmanager
    def acting(self, agent: str, tool: str) -> Iterator[None]:
        """Checks the agent's right to the tool, records a refusal, and hands out the work that the call frees."""
        member = self.members[agent]
        self.audit.call = agent, tool
        try:
            if member.state == "removed" or (member.state == "gone" and member.driven):
                raise Refused(f"{agent} is no longer on the team")
            self.members.join(member)
            if member.heartbeat is not None:
                self.registry.heartbeat(agent)
            if tool in self.tools and not member.permissions.permits(tool):
                self.audit.forbid(f"the role {member.profile['role']} may not call {tool}", kind="role")
            yield
        except Refused as refusal:
            self.audit.refused(agent, tool, refusal)
            raise
        finally:
            self.dispatch.settle()

    def tick(self) -> None:
        """Applies what the passing of time has changed."""
        self.registry.drop_silent(self.settings.stale_after)
        self._votes.close_due()
        self.dispatch.settle()

    async def keep_time(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            self.tick()
