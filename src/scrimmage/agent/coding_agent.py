"""Hands an agent's turns to a coding agent's CLI, which runs as the user would run it: with their login."""

import atexit
import os
import shutil
import subprocess
import weakref
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

from scrimmage.agent.records import AgentError, Listener, Message, Reply, State, ToolCall, Usage
from scrimmage.agent.shell import kill, wait_or_kill
from scrimmage.coding_agents import CODING_AGENTS, Setup, SetupError, driver_class
from scrimmage.coding_agents.turn import Turn
from scrimmage.errors import reason
from scrimmage.sandbox.scratch import FOLDER_VARIABLE, owned_prefix

TURN_SECONDS = 600.0
_NO_KEY = "none"
"""For a server that needs no key. Without one, the program would stop, or send the user's own login there."""
_STDERR_CHARS = 2000


class CodingAgent:
    def __init__(
        self,
        name: str,
        *,
        model: str | None,
        system: str,
        base_url: str | None,
        api_key: str | None,
        workspace: str | Path | None,
        timeout: float | None,
        retries: int,
        on_event: Listener,
    ) -> None:
        if name not in CODING_AGENTS:
            others = "for any other program, give a function that runs it"
            raise AgentError(f"no backend is called {name!r}; there are {', '.join(CODING_AGENTS)}, and {others}")
        if workspace is not None and not os.path.isdir(workspace):
            raise AgentError(f"{workspace} is not a folder")
        if base_url and not base_url.lower().startswith(("http://", "https://")):
            raise AgentError(f"{base_url!r} is not a usable URL: it must start with http:// or https://")
        if timeout is not None and not timeout > 0:
            raise AgentError(f"the timeout must be more than 0 seconds, and not {timeout}")
        self._workspace = Path(workspace or ".").absolute()
        self._timeout = timeout or TURN_SECONDS
        self._on_event = on_event
        self._session: str | None = None
        self._known: list[Message] = []
        """The conversation as the program's session holds it."""
        self._counted = Usage()
        """What the session had used by the end of its last turn."""
        driver = driver_class(name)
        env = dict(os.environ, PWD=str(self._workspace))
        if api_key:
            env[driver.key_variable] = api_key
        url = (base_url or env.get(driver.url_variable, "")).rstrip("/")
        if base_url:
            env[driver.key_variable] = env.get(driver.key_variable) or _NO_KEY
        try:
            setup = Setup(
                name=name,
                system=system,
                model=model,
                base_url=url or None,
                env=env,
                folder=self._make_folder(),
                users_home=True,
                unattended=workspace is not None,
                retries=retries,
            )
            self._driver = driver(setup)
        except (SetupError, OSError) as error:
            raise AgentError(f"{name} cannot be set up: {reason(error)}") from None

    def turn(self, state: State) -> Reply:
        *earlier, message = state.messages
        prompt = message.content or ""
        session = self._session
        if not session or earlier != self._known:
            session = None
            self._counted = Usage()
            prompt = _retold(earlier) + prompt
        self._session = None  # If this turn fails, the session holds a message that the conversation takes back.
        turn = self._driver.new_turn()
        try:
            self._run(turn, prompt, session)
        finally:
            usage = self._usage_of(turn)
            state.usage += usage
        self._session = turn.session
        self._known = [*state.messages, Message("assistant", turn.said)]
        return Reply(turn.said, _tool_calls(turn), usage=usage)

    def _usage_of(self, turn: Turn) -> Usage:
        """A program counts the turn, or the whole session, or both. Of two counts, the smaller has left work out."""
        before = self._counted
        self._counted = Usage(turn.used_so_far.input_tokens, turn.used_so_far.output_tokens)
        return Usage(
            max(turn.used.input_tokens, self._counted.input_tokens - before.input_tokens),
            max(turn.used.output_tokens, self._counted.output_tokens - before.output_tokens),
        )

    def _run(self, turn: Turn, prompt: str, session: str | None) -> None:
        driver = self._driver
        # Files, since a pipe would stay open for as long as anything runs in the background.
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            stdin.write(driver.as_text(prompt).encode(errors="replace"))
            stdin.seek(0)
            try:
                process = subprocess.Popen(
                    [driver.find(driver.program, driver.env), *driver.arguments(session)],
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=self._workspace,
                    env=driver.env | {FOLDER_VARIABLE: driver.setup.folder.name},
                    start_new_session=True,
                )
            except (SetupError, OSError, ValueError) as error:
                raise AgentError(f"{driver.program} cannot start: {reason(error)}") from None
            code = self._wait(process)
            stdout.seek(0)
            for line in stdout:
                turn.hear_stdout(line.decode(errors="replace"))
            stderr.seek(0)
            complaints = stderr.read().decode(errors="replace")
        for complaint in complaints.splitlines():
            turn.hear_stderr(complaint)
        for warning in turn.warnings:
            self._on_event("observed.warning", {"message": f"{driver.program}: {warning}"})
        if code is None:
            refusal = f", and the model last answered {turn.status}" if turn.status else ""
            late = f"{driver.program} timed out: its turn took more than {self._timeout:g} s{refusal}"
            raise AgentError(late, turn.status)
        if failure := turn.failure(code, complaints[-_STDERR_CHARS:]):
            raise AgentError(failure, turn.status)

    def _wait(self, process: "subprocess.Popen[bytes]") -> int | None:
        """Its exit code, or None if its time ran out."""
        end = atexit.register(partial(kill, process))  # A daemon's threads are not unwound when it is told to stop.
        try:
            return wait_or_kill(process, self._timeout)
        except subprocess.TimeoutExpired:
            return None
        finally:
            atexit.unregister(end)

    def _make_folder(self) -> Path:
        """It lasts for as long as the agent, in the process that made it."""
        folder = Path(mkdtemp(prefix=owned_prefix("agent")))
        weakref.finalize(self, _remove, folder, os.getpid())
        return folder


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def _retold(messages: list[Message]) -> str:
    """What a new session is told of a conversation that began without it."""
    if not messages:
        return ""
    said = "".join(f"<{one.role}>\n{one.content}\n</{one.role}>\n" for one in messages if one.content)
    return f"Our conversation so far:\n\n{said}\nMy next message:\n\n"


def _tool_calls(turn: Turn) -> list[ToolCall]:
    calls = []
    for call in turn.calls:
        outcome = turn.results.get(call.id, call)
        calls.append(ToolCall(call.id, call.text, call.args or {}, outcome.result, outcome.is_error))
    return calls
