"""An agent in this process: made from the command's options, and answering actions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from scrimmage.agent.actions import dispatch
from scrimmage.agent.budget import Budget
from scrimmage.agent.loop import Agent
from scrimmage.agent.records import AgentError, Listener
from scrimmage.agent.skills import skill_tools
from scrimmage.agent.tools import Tool
from scrimmage.agent.workspace import workspace_tools

Show = Callable[[str], None]


class Blueprint(Struct, frozen=True, kw_only=True):
    model: str | None = None
    backend: str | None = None
    base_url: str | None = None
    system: str = ""
    workspace: Path | None = None
    timeout: float | None = None
    skills: list[str] = []
    ask: list[str] = []
    """The tools that wait for approval."""
    on_event: Listener = lambda type, data: None

    def make(self) -> Agent:
        shared: dict[str, Any] = {"system": self.system, "base_url": self.base_url, "on_event": self.on_event}
        if self.backend is None:
            budget = Budget(folder=self.workspace) if self.workspace else None
            return Agent(self.model, tools=self._tools(), budget=budget, **shared)
        if self.skills or self.ask:
            raise AgentError(f"{self.backend} brings its own tools, so it takes neither --skills nor --ask")
        return Agent(self.model, backend=self.backend, workspace=self.workspace, timeout=self.timeout, **shared)

    def _tools(self) -> list[Tool]:
        tools = []
        if self.workspace:
            if not self.workspace.is_dir():
                raise AgentError(f"{self.workspace} is not a folder")
            tools += workspace_tools(self.workspace)
        if self.skills:
            tools += skill_tools(*self.skills)
        names = [tool.name for tool in tools]
        for name in self.ask:
            if name not in names:
                raise AgentError(f"--ask names {name}, but the agent's tools are: {', '.join(names) or 'none'}")
        return [replace(tool, approval=tool.name in self.ask) for tool in tools]


def answer(agent: Agent, request: dict[str, Any], show: Show | None) -> dict[str, Any]:
    """With `show`, the model's text goes there as it comes, ends in a line end, and is left out of the result."""
    if show and _is_message(request):
        return _stream(agent, request.get("message"), show)
    return dispatch(agent, request)


def _stream(agent: Agent, message: str | None, show: Show) -> dict[str, Any]:
    stream = agent.stream(message)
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


def _is_message(request: dict[str, Any]) -> bool:
    well_formed = request.keys() <= {"action", "message"} and isinstance(request.get("message", ""), str)
    return request.get("action") == "send" and well_formed
