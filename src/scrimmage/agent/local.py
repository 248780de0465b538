"""An agent in this process that answers actions, and may keep its conversation in a file."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from scrimmage.agent.actions import dispatch
from scrimmage.agent.budget import Budget
from scrimmage.agent.loop import Agent
from scrimmage.agent.records import AgentError
from scrimmage.agent.skills import skill_tools
from scrimmage.agent.workspace import workspace_tools
from scrimmage.atomic import write_atomically
from scrimmage.errors import InternalError, UsageError
from scrimmage.text.decoding import decode_text


def make_agent(
    model: str, base_url: str | None, system: str, workspace: Path | None, skills: Sequence[str], ask: Sequence[str]
) -> Agent:
    """`ask` names the tools that wait for approval."""
    tools = []
    if workspace:
        if not workspace.is_dir():
            raise UsageError(f"{workspace} is not a folder")
        tools += workspace_tools(workspace)
    if skills:
        tools += skill_tools(*skills)
    names = [tool.name for tool in tools]
    for name in ask:
        if name not in names:
            raise UsageError(f"--ask names {name}, but the agent's tools are: {', '.join(names) or 'none'}")
    return Agent(
        model,
        system=system,
        tools=[replace(tool, approval=tool.name in ask) for tool in tools],
        base_url=base_url,
        budget=Budget(folder=workspace) if workspace else None,
    )


class LocalAgent:
    def __init__(self, agent: Agent, state: Path | None) -> None:
        """It takes up the conversation in `state`, and saves it there after each action."""
        self._agent = agent
        self._state = state
        if state:
            self._restore(state)

    def answer(self, request: Any, show: Callable[[str], None] | None = None) -> dict[str, Any]:
        """With `show`, the model's text goes there as it comes, ends in a line end, and is left out of the result."""
        try:
            if show and _is_message(request):
                return self._stream(request.get("message"), show)
            return dispatch(self._agent, request)
        finally:
            if self._state and request != {"action": "ping"}:
                self._save(self._state)

    def _stream(self, message: str | None, show: Callable[[str], None]) -> dict[str, Any]:
        stream = self._agent.stream(message)
        shown = False
        try:
            for text in stream:
                show(text)
                shown = True
            return {"ok": True, "result": to_builtins(replace(stream.reply, text=""))}
        except AgentError as error:
            return {"ok": False, "error": str(error)}
        finally:
            if shown:
                show("\n")

    def _restore(self, file: Path) -> None:
        if file.exists():
            try:
                self._agent.restore(json.loads(decode_text(file.read_bytes())))
            except (OSError, ValueError, AgentError) as error:
                raise UsageError(f"{file} cannot be restored: {error}") from None
        elif not file.absolute().parent.is_dir():
            raise UsageError(f"{file} cannot be written: its folder does not exist")

    def _save(self, file: Path) -> None:
        try:
            write_atomically(file, json.dumps(self._agent.export()).encode(), mode=0o600)
        except OSError as error:
            raise InternalError(f"cannot write {file}: {error.strerror}") from None


def _is_message(request: dict[str, Any]) -> bool:
    well_formed = request.keys() <= {"action", "message"} and isinstance(request.get("message", ""), str)
    return request["action"] == "send" and well_formed
