"""Reads what a provider replied."""

from typing import Any

from scrimmage.wire.chat.assembly import Assembly
from scrimmage.wire.model import Reply


def read_reply(chunks: list[Any]) -> Reply:
    """From a stream's events, or from a whole reply as the only one."""
    if not any("choices" in chunk for chunk in chunks):
        raise ValueError("it holds no choices")
    assembly = Assembly()
    for chunk in chunks:
        assembly.add(chunk)
    return assembly.reply()
