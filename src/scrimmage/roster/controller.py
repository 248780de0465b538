"""Runs the agents of a roster: wakes each for its mail, and notices when one dies or all are idle."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from scrimmage.history import Log
from scrimmage.history.payloads import team
from scrimmage.roster.backends import AgentDied, Backend, StartFailed, TurnFailed
from scrimmage.roster.board import Board
from scrimmage.roster.board.mail import Message
from scrimmage.roster.board.members import Member

ATTEMPTS = 3
START_SECONDS = 60.0
PAUSE_SECONDS = 0.1


class Controller:
    """A turn is for one message. What an agent is told then never depends on how fast its mail came in."""

    def __init__(
        self,
        board: Board,
        log: Log,
        backend_for: Callable[[Member], Backend],
        abort: Callable[[], None],
        background: Callable[[Coroutine[Any, Any, None]], "asyncio.Task[None]"] = asyncio.create_task,
        time_scale: float = 1,
    ) -> None:
        """`abort` ends the run, after the log has been told why."""
        self._board = board
        self._log = log
        self._backend_for = backend_for
        self._abort = abort
        self._background = background
        self._scale = time_scale
        self._backends: dict[str, Backend] = {}
        self._serving: dict[str, asyncio.Task[None]] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self._mail: dict[str, asyncio.Event] = {}
        self._busy: set[str] = set()
        self._quiet = asyncio.Event()
        self._lost: dict[str, str] = {}
        """Why each agent that broke down did."""
        self._stopped = False

    async def start(self) -> None:
        """Returns when every agent is ready, or one has failed to start."""
        members = [member for member in self._board.members if member.driven]
        self._quiet.set()
        starts = [asyncio.ensure_future(self._boot(member)) for member in members]
        self._tasks += starts
        await asyncio.gather(*starts)
        if not all(member.present for member in members):
            return
        for member in members:  # In the roster's order, whichever was quickest.
            self._board.members.join(member)
            self._launch(member, booted=True)
        self._board.mail.delivered = self._wake
        self._board.members.watchers.append(self._came_or_went)

    async def idle(self) -> None:
        """Returns when no agent is starting, in a turn, or has mail."""
        while self._busy:
            await self._quiet.wait()

    def stall(self) -> str | None:
        """What an idle team has left undone."""
        board = self._board
        left = []
        if board.tasks.unfinished:
            left.append(board.work.left())
        if board.dispatch.goal and not len(board.tasks):
            left.append("the goal was not broken into tasks")
        if left and board.work.done:  # Only `enforce: false` allows this, so that a rule can judge it.
            return None
        for job, states in (("submit_task", ("pending", "rejected")), ("review_task", ("submitted",))):
            if not board.members.doing(job) and any(task.state in states for task in board.tasks):
                left.append(f"no agent on the team may call {job}")
        for name in self._lost:
            unread = [message for message in board.mail.inbox(name) if not message.notice]
            if unread:
                left.append(f"{name} never dealt with message {unread[0].id}")
        if not left:
            return None
        return ". ".join([f"every agent is idle, and work is left: {'; '.join(left)}", *self._lost.values()])

    async def stop(self) -> None:
        self._stopped = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.gather(*(backend.stop() for backend in self._backends.values()))

    async def _boot(self, member: Member) -> None:
        limit = START_SECONDS * self._scale
        began = self._log.now()
        backend = self._backends[member.name] = self._backend_for(member)
        try:
            async with asyncio.timeout(limit):
                await backend.start()
        except TimeoutError:
            self._cannot_start(member, f"{member.name} was not ready within {limit:g} s")
        except (StartFailed, AgentDied) as error:
            self._cannot_start(member, str(error))
        else:
            if self._log.now() - began > limit / 2:
                self._log.warn(f"{member.name} took more than {limit / 2:g} s to start")

    def _launch(self, member: Member, booted: bool) -> None:
        self._mail[member.name] = asyncio.Event()
        self._serving[member.name] = self._start_task(self._serve(member, booted))
        self._wake(member.name)

    async def _serve(self, member: Member, booted: bool) -> None:
        name = member.name
        mail = self._board.mail
        if not booted:
            await self._boot(member)
        if member.present:
            self._board.members.join(member)
        self._start_task(self._notice_death(member))
        while member.present:
            message = mail.first(name)
            if message is None:
                self._mail[name].clear()
                self._mark_idle(name)
                await self._mail[name].wait()
            elif (message.moot and message.moot()) or await self._handle(member, message):
                mail.acknowledge(name, message)
        self._start_task(self._retire(name))

    async def _handle(self, member: Member, message: Message) -> bool:
        """Whether the agent finished a turn on it. If not, the message stays in its inbox, and the agent is gone."""
        name = member.name
        for attempt in range(1, ATTEMPTS + 1):
            self._log.write(team.TurnStarted(message.id, attempt), source="board", agent=name)
            try:
                await self._backends[name].turn(f"Message from {message.sender}:\n{message.text}")
                return True
            except TurnFailed as error:
                self._log.write(team.TurnFailed(message.id, attempt, str(error)), source="board", agent=name)
                if attempt == ATTEMPTS:
                    self._lose(
                        member, f"{name} failed {ATTEMPTS} times running: {str(error).removeprefix(name + ': ')}"
                    )
            except AgentDied as error:
                self._lose(member, str(error))
            except StartFailed as error:
                self._cannot_start(member, str(error))
            if not member.present:
                break
            await asyncio.sleep(PAUSE_SECONDS * attempt * self._scale)
        return False

    async def _notice_death(self, member: Member) -> None:
        await self._backends[member.name].died.wait()
        self._lose(member, f"{member.name} died")

    def _lose(self, member: Member, reason: str) -> None:
        if member.present:
            self._lost[member.name] = reason
            self._log.warn(reason)
            self._board.members.leave(member, reason)
            self._board.dispatch.settle()

    def _cannot_start(self, member: Member, reason: str) -> None:
        self._log.fail("setup", reason, agent=member.name, failure_type="setup")
        self._board.members.leave(member, reason)
        self._abort()

    def _came_or_went(self, member: Member) -> None:
        name = member.name
        if not member.driven or self._stopped:
            return
        if member.present:
            if name not in self._serving:
                self._launch(member, booted=False)
        elif member.state == "gone" or self._board.audit.call[0] != name:  # One that leaves may finish its turn.
            self._serving[name].cancel()
            self._start_task(self._retire(name))

    async def _retire(self, name: str) -> None:
        if name in self._backends:
            await self._backends[name].stop()
        self._mark_idle(name)

    def _wake(self, name: str) -> None:
        if name in self._mail and self._board.members[name].present:
            self._busy.add(name)
            self._quiet.clear()
            self._mail[name].set()

    def _mark_idle(self, name: str) -> None:
        self._busy.discard(name)
        if not self._busy:
            self._quiet.set()

    def _start_task(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        self._tasks.append(self._background(work))
        return self._tasks[-1]
