"""Calls that are written as Python, for an agent that ends by calling `final_answer`."""

import re
from typing import Any

from scrimmage.models.improvised.formats.annotations import signature_schema
from scrimmage.models.improvised.formats.format import Calling, record
from scrimmage.models.improvised.formats.sketches import literal_after
from scrimmage.wire.model import Tool

_TAGS = re.compile(r"opened with '(.+?)', and closed with '(.+?)'", re.DOTALL)
_FUNCTION = re.compile(r'^def (\w+)\(([^\n]*?)\)(?: -> [^\n]*)?:\n\s+"""(.*?)"""', re.MULTILINE | re.DOTALL)
_LISTED = re.compile(r"^- (\w+): (.*)\n\s+(?=Takes inputs:)", re.MULTILINE)
_TEAM = re.compile(r"\btasks to (?:your )?team members\b")


def code_agent(text: str) -> Calling | None:
    if "final_answer(" not in text or not re.search(r"<code>|```py", text):
        return None
    opening, closing = _fences(text)
    team = _TEAM.search(text)
    tools = _tools(text)
    members = _tools(text[team.end() :]) if team else []

    def step(thought: str, code: str) -> str:
        return f"Thought: {thought}\n{opening}\n{code}\n{closing}"

    def call(thought: str, name: str, arguments: Any) -> str:
        given = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
        return step(thought, f"print({name}({given}))")

    def answer(said: str) -> str:
        return step("I now know the final answer.", f"final_answer({said!r})")

    return Calling("code", tools, call, answer, tuple(member.name for member in members))


def _fences(text: str) -> tuple[str, str]:
    if tags := _TAGS.search(text):
        return tags[1], tags[2]
    if "<code>" in text:
        return "<code>", "</code>"
    return "Code:\n```py", "```<end_code>" if "<end_code>" in text else "```"


def _tools(text: str) -> list[Tool]:
    tools = [Tool(name, about, signature_schema(parameters)) for name, parameters, about in _FUNCTION.findall(text)]
    for found in _LISTED.finditer(text):
        inputs = literal_after("Takes inputs:", text[found.end() :])
        tools.append(Tool(found[1], found[2], record(inputs) if isinstance(inputs, dict) else None))
    return [tool for tool in tools if tool.name != "final_answer" and tool.parameters is not None]
