"""Stand-ins for MCP servers, which answer what was recorded."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from scrimmage.history import History
from scrimmage.history.payloads.improvised import ObservedLaunch, ObservedStandIn
from scrimmage.outside.improvised.tools import tool_of
from scrimmage.scenario.mcp import McpServer, ToolAnswer
from scrimmage.search.incident.answers import mcp_answers, told_apart
from scrimmage.search.incident.comparison import Comparison
from scrimmage.search.incident.recording import Recording
from scrimmage.wire.model import Tool


def for_stored_run(recording: Recording, declared: Mapping[str, McpServer]) -> dict[str, McpServer]:
    servers = dict(declared)
    offered = [tool for turn in recording.turns for tool in turn.prompt.tools]
    for name, tools in mcp_answers(recording.history).items():
        server = declared.get(name) or _undeclared(name, recording.history)
        described = {tool: _described(answers, tool, offered) for tool, answers in tools.items()}
        servers[name] = replace(server, tools=described, record=None)
    return servers


def for_trace(comparison: Comparison) -> dict[str, McpServer]:
    """A server that cannot start here gets the tools that the trace calls, and that the program now lacks."""
    history = comparison.trial.history
    absent = dict.fromkeys(one.target for one in ObservedStandIn.all(history) if one.channel == "mcp")
    recording = comparison.recording
    offered = [tool for turn in recording.turns for tool in turn.prompt.tools]
    present = {tool.name for turn in comparison.trial.turns for tool in turn.prompt.tools}
    asked: dict[str, list[tuple[dict[str, object], ToolAnswer]]] = defaultdict(list)
    for run in recording.tools:
        if run.was_asked_for and run.tool not in present:
            answer = ToolAnswer(error=run.result or "") if run.failed else ToolAnswer(returns=run.result or "")
            asked[run.tool].append(({"args": run.args}, answer))
    servers = {}
    for name in absent:
        prefixes = {tool.partition(tool_of(name))[0] for tool in present if tool_of(name) in tool}
        prefix = min(prefixes, default="")  # A framework may put the server's name before those of its tools.
        own = [tool for tool in asked if tool.startswith(prefix)]
        tools = {tool.removeprefix(prefix): _described(told_apart(asked.pop(tool)), tool, offered) for tool in own}
        if tools:
            servers[name] = replace(_undeclared(name, history), tools=tools)
    return servers


def _undeclared(name: str, history: History) -> McpServer:
    """One that was not started is a host."""
    for launch in ObservedLaunch.all(history):
        if launch.server == name:
            return McpServer(launch.command, launch.args)
    return McpServer(url=name)


def _described(answers: list[ToolAnswer], name: str, offered: list[Tool]) -> list[ToolAnswer]:
    tool = next((tool for tool in offered if tool.name.endswith(name)), None)
    if tool is None:
        return answers
    schema = tool.parameters if isinstance(tool.parameters, dict) else None
    return [replace(answers[0], description=tool.description or None, input_schema=schema), *answers[1:]]
