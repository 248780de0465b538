"""Calls that are written as a thought, an action and its input."""

import re
from functools import partial
from typing import Any

from scrimmage.models.improvised.formats.annotations import signature_schema, type_schema
from scrimmage.models.improvised.formats.fields import declared
from scrimmage.models.improvised.formats.format import Calling, record
from scrimmage.models.improvised.formats.sketches import literal_after
from scrimmage.models.improvised.mentions import items, listed
from scrimmage.wire.model import Tool
from scrimmage.wire.writing import json_text

_ANSWER_LABEL = re.compile(
    r"^[ \t]{0,40}Thought:.*\n\s{0,40}((?!Action|Thought|Observation)[A-Z][\w ]{0,20}):", re.MULTILINE
)
_BLOB_NAMES = re.compile(r'"action"(?: values:| field are:|:.* one of) (?:"Final Answer" or )?(.+)')
_DESCRIBED_TOOL = re.compile(r"\b(\w+)(?:, whose description is <desc>(.*?)</desc>)?\. It takes(?= arguments)", re.S)
_KNOWN = "I now know the final answer."


def react(text: str) -> Calling | None:
    label = _ANSWER_LABEL.findall(text)
    if "Action Input:" not in text and not ("Final Answer:" in text and "Thought:" in text):
        return None
    lines = re.findall(r"^[ \t]{0,40}Action: (.*)", text, re.MULTILINE)
    names = re.findall(r"^[ >*-]{0,9}Tool Name: (.+)", text, re.MULTILINE) or next(filter(None, map(listed, lines)), [])
    takes_json = bool(re.search(r"Action Input:.*JSON", text, re.IGNORECASE))
    tools = [_tool(name.strip(), text) for name in dict.fromkeys(names)]
    answer = "Final Answer" if "Final Answer:" in text or not label else label[-1]
    return Calling("react", tools, partial(_action, takes_json), lambda said: f"Thought: {_KNOWN}\n{answer}: {said}")


def action_blobs(text: str) -> Calling | None:
    """The action and its input are one JSON object."""
    names = _BLOB_NAMES.search(text)
    if names is None or "action_input" not in text:
        return None

    def answer(said: str) -> str:
        if '"action": "Final Answer"' in text:
            return _blob(_KNOWN, "Final Answer", said)
        return f"Thought: {_KNOWN}\nFinal Answer: {said}"

    return Calling("react", [_tool(name, text) for name in items(names[1])], _blob, answer)


def action_fields(text: str) -> Calling | None:
    """They are among the declared output fields, as the next tool or as a list of calls."""
    shape = declared(text)
    if shape is None or not {"next_tool_name", "tool_calls"} & shape.schema["properties"].keys():
        return None
    tools = {}
    for found in _DESCRIBED_TOOL.finditer(text):
        arguments = literal_after("arguments", text[found.end() :])
        tools[found[1]] = Tool(found[1], found[2] or "", _parameters(arguments))
    tools.pop("finish", None)

    def call(thought: str, name: str, arguments: Any) -> str:
        known = {
            "next_tool_name": name,
            "next_tool_args": arguments,
            "tool_calls": {"tool_calls": [{"name": name, "args": arguments}]},
        }
        return shape.write({field: known.get(field, thought) for field in shape.schema["properties"]})

    return Calling("react", list(tools.values()), call, lambda said: call(said, "finish", {})) if tools else None


def _action(takes_json: bool, thought: str, name: str, arguments: Any) -> str:
    if not takes_json and isinstance(arguments, dict) and len(arguments) == 1:
        [arguments] = arguments.values()
    return f"Thought: {thought}\nAction: {name}\nAction Input: {json_text(arguments)}"


def _blob(thought: str, name: str, arguments: Any) -> str:
    return f"Thought: {thought}\nAction:\n```\n{json_text({'action': name, 'action_input': arguments})}\n```"


def _tool(name: str, text: str) -> Tool:
    """One whose arguments the prompt does not describe takes one text."""
    spelt = re.escape(name)
    block = re.search(rf"Tool Name: {spelt}\n(.*?)(?=\n\W*Tool Name:|\n\n\n|\n\nIMPORTANT|\Z)", text, re.DOTALL)
    if block:
        about = block[1].partition("Tool Description:")[2].partition("Tool Args:")[0]
        return Tool(name, about.strip(), _parameters(literal_after("Tool Arg(?:ument)?s:", block[1])))
    line = re.search(rf"^[ >*-]{{0,9}}{spelt}(?:\((.*?)\)(?: -> .*?)? -|:) (.*)", text, re.MULTILINE)
    if line is None:
        return Tool(name, freeform=True)
    paragraph = re.split(r"\n(?=\w+[(:])", text[line.start(2) :], maxsplit=1)[0]
    if (arguments := literal_after(", args:", paragraph)) is not None:
        return Tool(name, line[2], _parameters(arguments))
    schema = None if line[1] is None else signature_schema(line[1])
    return Tool(name, line[2], schema, freeform=schema is None)


def _parameters(described: Any) -> Any:
    """From a schema, or from only its properties, whose types may be Python's."""
    if not isinstance(described, dict) or "properties" in described or described.get("type") == "object":
        return described
    fields = {}
    for name, field in described.items():
        field = field if isinstance(field, dict) else {"type": field}
        kind = field.get("type")
        fields[name] = field | (type_schema(kind) if isinstance(kind, str) else {})
    return record(fields) | {"required": [name for name, field in fields.items() if "default" not in field]}
