"""Turns the lines that a person types into an agent's actions."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from scrimmage.agent.actions import ACTIONS
from scrimmage.agent.daemon import Answerer

_SHORT_FORMS = {
    "approve": ("id", "reason"),
    "deny": ("id", "reason"),
    **{action: ("session",) for action, fields in ACTIONS.items() if not fields},
    "session_add": ("name",),
    "session_remove": ("name",),
}
"""The fields that the words after these actions fill."""


def chat(lines: Iterable[str], answer: Answerer, session: str | None = None) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each action that was taken, with its response. Once no call waits for approval, the agent goes on unasked."""
    for line in lines:
        request = _request(line)
        if session is not None:
            request.setdefault("session", session)
        action = request["action"]
        response = answer(request)
        yield action, response
        if not response["ok"]:
            continue
        if action == "shutdown":
            return
        where = {key: value for key, value in request.items() if key == "session"}
        if action in ("approve", "deny") and not answer({"action": "pending", **where}).get("result"):
            yield "send", answer({"action": "send", **where})


def _request(line: str) -> dict[str, Any]:
    """`/ACTION {JSON}` gives any fields."""
    if not line.startswith("/"):
        return {"action": "send", "message": line}
    action, _, rest = line[1:].partition(" ")
    try:
        return {**json.loads(rest), "action": action}
    except (ValueError, TypeError):
        if action == "send" and rest:
            return {"action": action, "message": rest}
        names = _SHORT_FORMS.get(action, ())
        words = rest.strip().split(maxsplit=len(names) - 1)
        return {**dict(zip(names, words, strict=False)), "action": action}
