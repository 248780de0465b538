"""The user at the keyboard of the scenario's `run`."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from scrimmage.history import Log, TextMatcher
from scrimmage.history.payload import Payload
from scrimmage.history.payloads.user import UserCancelled, UserLeft, UserPressed, UserTyped
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.keys import END_OF_INPUT, INTERRUPT, bytes_of
from scrimmage.stack.conversation.calls import Calls
from scrimmage.stack.conversation.keyboard import LONGEST_LINE, Keyboard
from scrimmage.stack.conversation.printed import Place
from scrimmage.stack.conversation.screen import Screen, TerminalScreen
from scrimmage.stack.conversation.turns import Turns
from scrimmage.stack.main_program import MainProgram
from scrimmage.stack.steps.failure import StepFailed
from scrimmage.text.words import quoted

_ANSWER_SECONDS = 2.0
"""An answer waits for the rest of the team, so that every run has one order. But the rest may never stop."""
_PROMPT_LENGTH = 200


class Line(NamedTuple):
    text: str
    shown: str
    """With each secret left as `${NAME}`."""


class Answer(NamedTuple):
    """Of a `whenever` step."""

    output: TextMatcher
    line: Line
    key: str
    """By which evidence knows that it was given."""


class User:
    def __init__(
        self,
        main: MainProgram,
        calls: Calls,
        tree: ProcessTree,
        log: Log,
        supervisor: Supervisor,
        clock: Clock,
        drain: Callable[[], None],
    ) -> None:
        """Make it before the program starts, so that it misses nothing."""
        self._main = main
        self._calls = calls
        self._tree = tree
        self._log = log
        self._supervisor = supervisor
        self._clock = clock
        self._drain = drain
        self._answers: list[Answer] = []
        """The latest first."""
        self._unanswered = Place()
        """The place in the output at which the user last did anything."""
        self._prompts: set[str] = set()
        """The last lines that were showing when a `type` step typed."""
        self._has_typed = False
        main.listeners.append(self._follow)

    def _follow(self, process: Process) -> None:
        self._process = process
        self._keyboard = Keyboard(self._main, process, self._tree)
        self._screen = TerminalScreen(self._keyboard.size, self._keyboard.answer) if process.terminal else Screen()
        # The order between the two is lost. A prompt on stderr must not overtake the answer that it follows.
        process.stderr.recorders.append(lambda chunk: process.stdout.drain())
        for output in (process.stdout, process.stderr):
            self._screen.follow(output, self._log.secrets)
        self._turns = Turns(process, self._keyboard, self._screen, self._calls, self._tree, self._clock)

    async def type(self, line: Line, with_reply: bool) -> str:
        """The reply is what the program prints until it is the user's turn again."""
        await self._await_prompt()
        self._prompts.update(self._screen.last_lines)
        self._has_typed = True
        began = self._screen.unawaited = await self._enter(line)
        return await self._reply(began) if with_reply else ""

    async def press(self, key: str, with_reply: bool) -> str:
        """Ctrl-C and Ctrl-D come at once, even in the middle of a turn."""
        if key not in (INTERRUPT, END_OF_INPUT):
            await self._await_prompt()
        self._drain()
        if self._process.exit_code is not None:
            raise self._failure(f"{self._exit} before {key} was pressed")
        deed = UserCancelled() if key == INTERRUPT else UserPressed(key, self._prompt)
        began = self._screen.unawaited = self._note(deed, f"<{key}>")
        if key == INTERRUPT and self._keyboard.interrupts:
            self._keyboard.interrupt()
        elif key == END_OF_INPUT:
            self._main.close_stdin()
        else:
            await self._keyboard.send(bytes_of(key))
        return await self._reply(began) if with_reply else ""

    def whenever(self, answer: Answer) -> None:
        """From now on, and ahead of the earlier ones."""
        if not self._answers:
            self._supervisor.start(self._keep_answering())
        self._answers = [answer, *(earlier for earlier in self._answers if earlier != answer)]
        self._screen.wake()  # The question may be there already.

    async def output(self, wanted: TextMatcher) -> str:
        """Gives up as soon as it is certain that nothing more will be printed."""
        silence = asyncio.ensure_future(self._silence())
        silence.add_done_callback(lambda _: self._screen.wake())
        try:
            while (found := self._screen.take(wanted)) is None:
                if silence.done():
                    raise self._failure(f"{silence.result()}, and has not printed {wanted.spelt}")
                await self._screen.change()
            return found
        finally:
            silence.cancel()

    async def end(self) -> str:
        """What the program prints until it exits."""
        await self._silence()
        if self._process.exit_code is None:
            raise self._failure("the program waits for input, and so does not end")
        return self._screen.since(self._screen.unawaited)

    async def finish(self, must_exit: bool) -> None:
        """After the last step. A program that has been typed at, and asks for more, is left there."""
        if await self._users_turn():
            if not self._has_typed:
                self._main.close_stdin()
            elif must_exit:
                raise self._failure("the program waits for more input, yet `expected` has an exit_code")
            else:
                await self._leave()

    @property
    def last_printed(self) -> str:
        """The end of a sentence."""
        lines = self._log.secrets.redact_text("\n".join(self._screen.last_lines))
        return f"; it last printed:\n{lines}" if lines else "; it has printed nothing"

    async def _leave(self) -> None:
        is_a_question = not self._screen.since(self._unanswered).endswith("\n")
        if is_a_question and self._prompt and not any(self._prompt in line for line in self._prompts):
            self._log.warn(f"the conversation ended at {quoted(self._prompt)}, which the program had not asked before")
        self._note(UserLeft(self._prompt), typed="")
        await self._tree.stop(self._process)

    async def _await_prompt(self) -> None:
        if self._keyboard.is_closed and self._process.exit_code is None:
            raise StepFailed("ctrl-d has closed the program's stdin; only a terminal (`tty: true`) stays open")
        if not await self._users_turn():
            raise self._failure(f"{self._exit} before it asked for this")

    async def _users_turn(self) -> bool:
        """A question that `whenever` answers is no turn."""
        while await self._turns.users_turn():
            if not await self._answer():
                return True
        return False

    async def _silence(self) -> str:
        """Returns why, once the program can print nothing more by itself."""
        while await self._users_turn():
            if self._turns.is_stuck:
                return "the program waits for input"
            await asyncio.sleep(_ANSWER_SECONDS)
        return self._exit

    async def _reply(self, began: Place) -> str:
        await self._users_turn()
        return self._screen.since(began)

    async def _keep_answering(self) -> None:
        with suppress(StepFailed):  # The question stays open, and the step that meets it fails.
            while True:
                if not self._due():
                    await self._screen.change()
                elif await self._turns.users_turn(_ANSWER_SECONDS):
                    await self._answer()
                else:
                    return

    def _due(self) -> Answer | None:
        asked = self._screen.since(self._unanswered)
        return next((answer for answer in self._answers if answer.output.matches(asked)), None)

    async def _answer(self) -> bool:
        """Whether `whenever` had an answer."""
        due = self._due()
        if due is None:
            return False
        self._log.used.add(due.key)
        await self._enter(due.line)
        return True

    async def _enter(self, line: Line) -> Place:
        """Returns the place in the output at which the program's answer starts."""
        raw = line.text.removesuffix("\n").encode(errors="replace")
        is_raw = self._keyboard.is_raw
        if self._keyboard.is_terminal and not is_raw and len(raw) > LONGEST_LINE:
            raise StepFailed(f"a terminal takes no line of more than {LONGEST_LINE} bytes")
        began = self._note(UserTyped(line.shown, self._prompt), line.shown.removesuffix("\n"))
        await self._keyboard.send(raw + (b"\r" if is_raw else b"\n"))
        return began

    def _note(self, deed: Payload, typed: str) -> Place:
        self._drain()
        self._unanswered = self._screen.after(typed, echoes=isinstance(deed, UserTyped) and self._keyboard.echoes)
        self._log.write(deed, source="steps")
        return self._unanswered

    @property
    def _prompt(self) -> str:
        lines = self._screen.last_lines if self._screen.since(self._unanswered).strip() else []
        return self._log.secrets.cut("".join(lines[-1:]).strip(), _PROMPT_LENGTH)

    @property
    def _exit(self) -> str:
        return f"the program exited with {self._process.exit_code}"

    def _failure(self, message: str) -> StepFailed:
        return StepFailed(message + self.last_printed)
