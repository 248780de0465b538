"""An agent's methods as JSON requests and responses, for a socket or a chat."""

import re
from collections.abc import Collection
from typing import Any

import msgspec

from scrimmage.agent.loop import Agent
from scrimmage.agent.records import AgentError, Args
from scrimmage.agent.tools import Tool, ToolError, schema

ACTIONS = {
    "ping": "",
    "send": "[message]",
    "tool_add": "name [description parameters approval result]",
    "tool_mock": "name result",
    "tool_list": "",
    "history": "",
    "stats": "",
    "export": "",
    "clear": "",
    "pending": "",
    "approve": "id",
    "deny": "id [reason]",
    "session_add": "name [system model backend]",
    "session_list": "",
    "session_remove": "name",
    "shutdown": "",
}
"""Each with its fields. `Sessions` performs those about sessions, and takes the field `session` off any request."""

_WORDS_FOR_SESSION = ("sess", "name", "conversation", "thread", "chat", "agent", "target")


class _NewTool(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    description: str = ""
    parameters: dict[str, Any] | None = None
    approval: bool = False
    result: Any = msgspec.UNSET

    def run(self, args: Args) -> Any:
        if self.result is msgspec.UNSET:
            raise ToolError(f"{self.name} has no result yet")
        return self.result


def dispatch(agent: Agent, request: Any) -> dict[str, Any]:
    """`{"ok": true, "result": …}` or `{"ok": false, "error": …}`."""
    try:
        return {"ok": True, "result": msgspec.to_builtins(_perform(agent, request), enc_hook=str)}
    except (AgentError, msgspec.ValidationError) as error:
        return {"ok": False, "error": str(error)}
    except Exception as error:  # A tool's own. The conversation outlives it.
        return {"ok": False, "error": f"{type(error).__name__}: {error}"}


def refuse_stray_session(request: dict[str, Any], others: Collection[str]) -> None:
    """A field that the action does not read is ignored, unless that could act on the wrong conversation.

    `others` are the sessions that the request does not go to.
    """
    action = str(request.get("action"))
    if action not in ACTIONS:  # That is the better error.
        return
    read = ["action", *re.findall(r"\w+", ACTIONS[action])]
    for key, value in request.items():
        if key not in read and _names_session(key, value, others):
            raise AgentError(
                f'{action} reads no session from {key}, which is {value!r}; the field for that is "session"'
            )


def _names_session(key: str, value: Any, others: Collection[str]) -> bool:
    if key.lower().startswith(_WORDS_FOR_SESSION):
        return True
    if isinstance(value, dict):
        return any(_names_session(*field, others) for field in value.items())
    return isinstance(value, str) and value in others


def _perform(agent: Agent, request: Any) -> Any:
    match request:
        case {"action": "ping" | "shutdown"}:
            return None
        case {"action": "send", "message": str(message)}:
            return agent.send(message)
        case {"action": "send", **rest} if not rest:
            return agent.send()
        case {"action": "tool_add", "name": str(), **rest}:
            new = msgspec.convert({"name": request["name"], **rest}, _NewTool)
            return agent.add_tool(Tool(new.name, new.run, new.description, new.parameters or schema({}), new.approval))
        case {"action": "tool_mock", "name": str(name), "result": result}:
            return agent.mock_tool(name, result)
        case {"action": "tool_list"}:
            return [{"name": t.name, "description": t.description, "approval": bool(t.approval)} for t in agent.tools]
        case {"action": "history"}:
            return agent.history
        case {"action": "stats"}:
            return {"messages": len(agent.history), "usage": agent.usage}
        case {"action": "export"}:
            return agent.export()
        case {"action": "clear"}:
            return agent.clear()
        case {"action": "pending"}:
            return agent.pending
        case {"action": "approve", "id": str(id) | int(id)}:
            return agent.approve(str(id))
        case {"action": "deny", "id": str(id) | int(id)}:
            return agent.deny(str(id), str(request.get("reason", "")))
        case {"action": str(action)} if action in ACTIONS:
            raise AgentError(f"{action} takes: {ACTIONS[action]}")
        case {"action": action}:
            raise AgentError(f"no action is called {action}; there are {', '.join(ACTIONS)}")
    raise AgentError('a request is a JSON object with an "action"')
