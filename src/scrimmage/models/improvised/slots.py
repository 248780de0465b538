"""What one field of a schema asks for, as its name, its description and the request tell."""

import re
from typing import Any, NamedTuple

from scrimmage.models.improvised import mentions
from scrimmage.models.improvised.harmless import kind_of
from scrimmage.models.improvised.verdicts import leaning, spaced
from scrimmage.wire.schemas import Path, Slot

CHOSEN = re.compile(
    r"\b(type|kind|category|label|status|mode|verdict|decision|action|route|choice|sentiment|intent|priority|severity|"
    r"level|score|grade|classification|datasource|destination|step|units?|operation)$"
)
WAIT = re.compile(r"\b(seconds?|secs?|ms|millis\w*|minutes?|hours?|sleep|wait|delay|duration|interval|timeout)\b")
_COUNT = re.compile(r"\b(count|limit|max\w*|num|n|k|size|times|retries|depth|steps|iterations|pages?|workers|repeat)\b")
_DEPENDS = re.compile(r"^(needs|requires|after|deps|blocks|prerequisites)$|\b(depend\w+|blocked by)\b")
_WRAPPERS = ("answer", "value", "result")
_PLAIN_WORD = re.compile(r"\w[\w -]{0,39}")


class Context(NamedTuple):
    """The texts of a request from which values may be taken."""

    instructions: str = ""
    request: str = ""
    """What the user has said, the latest first."""
    results: str = ""
    whole_instructions: str = ""
    """Only the ends of long ones are searched for most things, but a list of colleagues may be anywhere."""


class Alternative(NamedTuple):
    """In place of a fixed value: any of the alternative with this name. With none, any that is not empty."""

    name: str = ""


def alternative_name(slot: Slot) -> str:
    """What one alternative of a union of objects is called."""
    fields = slot.schema.get("properties", {})
    tags = [
        field["enum"][0] for field in fields.values() if isinstance(field, dict) and len(field.get("enum", ())) == 1
    ]
    return str(next(filter(None, [*tags, slot.schema.get("title"), *fields]), "")) if fields else ""


def is_expected(slot: Slot, field: str) -> bool:
    """A schema that requires nothing has often only failed to say so. A real model gives such fields all the same."""
    schema = slot.schema["properties"][field]
    says_otherwise = isinstance(schema, dict) and (
        "default" in schema or re.search(r"(?i)optional|'null'", str(schema))
    )
    return not (slot.schema.get("required") or says_otherwise)


def refers_to_others(slot: Slot) -> bool:
    """As the dependencies of a task do."""
    return slot.type == "array" and bool(_DEPENDS.search(spaced(field_of(slot.path))))


def is_best_empty(slot: Slot) -> bool:
    """As `issues` and `error` are."""
    may_be_empty = slot.nullable or (slot.type == "array" and not slot.schema.get("minItems"))
    is_a_choice = "enum" in slot.schema or slot.type == "boolean"
    means_more_work = refers_to_others(slot) or any(leaning(name) < 0 for name in slot.path[-1:])
    return may_be_empty and not is_a_choice and means_more_work


def field_of(path: Path) -> str:
    """The name that says most about a place. That of `done.answer` is `done`."""
    names = [part for part in path if isinstance(part, str)]
    if len(names) > 1 and names[-1] in _WRAPPERS:
        return names[-2]
    return names[-1] if names else ""


def description_of(slot: Slot, about: str) -> str:
    """Its own, or its line in the docstring that describes its tool."""
    field = re.escape(field_of(slot.path))
    line = re.search(rf"^[ \t:*-]{{0,16}}(?:param )?{field}(?: \(.*?\))?: (.+)", about, re.MULTILINE)
    return str(slot.schema.get("description") or (line[1] if line else ""))


def options_for(slot: Slot, about: str, context: Context) -> list[Any]:
    """The values among which a field chooses, if it does. `about` describes what the field belongs to."""
    if "enum" in slot.schema:
        return [value for value in slot.schema["enum"] if value is not None]
    if slot.type == "boolean":
        return [False, True]
    if slot.type != "string":
        return []
    field = field_of(slot.path)
    description = description_of(slot, about)
    if mentions.names_an_agent(field):
        named = mentions.agent_names(description, about, context.instructions, context.request)
        named = named or mentions.agent_names(context.whole_instructions)
        return mentions.listed(description) or named or mentions.listed(about) or mentions.told("next", context.request)
    if kind_of(field, description, about):
        return []
    options = mentions.listed(description)
    if not options and CHOSEN.search(spaced(field)):
        options = mentions.alternatives(description) or mentions.told(
            field, f"{context.instructions}\n{context.request}"
        )
    return [option for option in options if _PLAIN_WORD.fullmatch(option)]


def is_a_measure(slot: Slot) -> bool:
    """Whether a large number there would make the team wait or toil."""
    words = spaced(field_of(slot.path))
    return bool(WAIT.search(f"{words} {spaced(slot.schema.get('description', ''))}") or _COUNT.search(words))
