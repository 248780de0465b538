"""Tells the steps of a tool loop apart. They all have the same user text, and differ in the call that they follow."""

from collections.abc import Callable, Sequence
from typing import Any

from scrimmage.exchange.wording import steady
from scrimmage.text.encoding import encode

AFTER_TOOL = "after the tool "
_ARGS_START = 40

Call = tuple[str, Any]
"""A tool's name and its arguments."""


def tool_step(messages: Sequence[tuple[str, Sequence[Call]]], redact: Callable[[str], str] = str) -> str:
    """Such as `after the tool read {"path":"a"}`, from each message's role and calls. Empty if no result ends them."""
    if not messages or messages[-1][0] != "tool":
        return ""
    calls: list[Call] = []
    for role, own in reversed(messages):
        if role == "user" and calls:
            break
        calls += reversed(own)
    if not calls:
        return ""
    name, args = calls[0]
    shown = steady(redact(encode(args).decode()).replace("…", " ")) if args else ""
    if len(shown) > _ARGS_START:
        shown = f"{shown[:_ARGS_START]}..."
    times = calls.count(calls[0])
    return f"{AFTER_TOOL}{name} {shown}".strip() + (f" ({times} times)" if times > 1 else "")
