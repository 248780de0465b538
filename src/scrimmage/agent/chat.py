"""Turns the lines that a person types into an agent's actions."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from scrimmage.agent.daemon import Answerer


def chat(lines: Iterable[str], answer: Answerer) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each action that was taken, with its response. Once no call waits for approval, the agent goes on unasked."""
    for line in lines:
        request = _request(line)
        action = request["action"]
        response = answer(request)
        yield action, response
        if not response["ok"]:
            continue
        if action == "shutdown":
            return
        if action in ("approve", "deny") and not answer({"action": "pending"})["result"]:
            yield "send", answer({"action": "send"})


def _request(line: str) -> dict[str, Any]:
    """`/ACTION {JSON}` gives any fields. `/approve ID` and `/deny ID REASON` are short for theirs."""
    if not line.startswith("/"):
        return {"action": "send", "message": line}
    action, _, rest = line[1:].partition(" ")
    try:
        return {**json.loads(rest), "action": action}
    except (ValueError, TypeError):
        if action == "send" and rest:
            return {"action": action, "message": rest}
        fields = dict(zip(("id", "reason"), rest.split(maxsplit=1), strict=False))
        return {**fields, "action": action}
