"""The ways in which the arguments of a call, or a structured answer, may differ from the usual ones."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from scrimmage.models.improvised.mentions import names_an_agent
from scrimmage.models.improvised.prose import Manner, Voice, marks_of
from scrimmage.models.improvised.slots import (
    Alternative,
    Context,
    alternative_name,
    description_of,
    field_of,
    is_a_measure,
    is_best_empty,
    is_expected,
    options_for,
    refers_to_others,
)
from scrimmage.models.improvised.values import FEW, SMALL, Inventor
from scrimmage.models.improvised.verdicts import leaning, means_the_end, spaced
from scrimmage.wire.schemas import Path, Slot, example
from scrimmage.wire.writing import json_text

_MOST_OPTIONS = 12
_MOST_TARGETS = 50
_SEVERAL = 3
_A_TOOL = re.compile(r"(\w+ )?(tool|function)( name| to (use|call))?")
_AN_ACTION = re.compile(r"(\w+ )?(action|command|operation)( name| type)?")
_SCALE = re.compile(r"\b([01]) ?(?:-|–|to|and) ?([1-9]|10|100)\b(?![-:])")
_PROBE = Voice("zqprobe", (), "")


class Variation(NamedTuple):
    label: str = ""
    """Such as `deep=true`."""
    boldness: int = 1
    fixed: tuple[tuple[Path, Any], ...] = ()
    flips_optionals: bool = False
    """A call usually leaves its optional fields out, and an answer usually gives them."""
    manner: Manner = "plain"
    target: str = ""
    """The agent that it names."""
    items: int = 1
    """In each outermost list."""

    @property
    def is_reshaped(self) -> bool:
        """It takes another alternative of a union."""
        return any(isinstance(value, Alternative) for _, value in self.fixed)

    @property
    def is_a_new_value(self) -> bool:
        """It cannot be made by setting some fields of another."""
        return self.is_reshaped or self.flips_optionals or self.manner != "plain" or self.items > 1


class Form(NamedTuple):
    """What can be told about one schema."""

    targets: list[Variation]
    """One for each agent that it may name."""
    others: list[Variation]
    can_differ: bool
    """A second call would have other arguments than the first."""
    has_text: bool
    tools: list[str]
    """Those that it names, as an answer does that the team takes for a call."""
    commands: list[Path]
    """The places that take a command."""
    lacks_target: bool
    """It must name an agent, and the request does not say which there are."""


class _Surveyor(Inventor):
    """Notes each place that it fills."""

    def __init__(self, about: str, context: Context) -> None:
        super().__init__(_PROBE, about, context, {}, is_full=True, turn=0)
        self.slots: dict[Path, Slot] = {}
        self.alternatives: dict[Path, dict[str, int]] = {}
        self.optional: set[Path] = set()

    def includes(self, slot: Slot, field: str) -> bool:
        if not is_expected(slot, field):
            self.optional.add((*slot.path, field))
        return True

    def rank(self, slot: Slot) -> int:
        if name := alternative_name(slot):
            self.alternatives.setdefault(slot.path, {})[name] = rank = super().rank(slot)
            return rank
        return 0

    def proposals(self, slot: Slot) -> Iterator[Any]:
        self.slots.setdefault(slot.path, slot)
        return super().proposals(slot)


def form_of(schema: Any, about: str, context: Context, is_answer: bool) -> Form:
    surveyor = _Surveyor(about, context)
    usual = example(schema, surveyor)
    slots = [slot for slot in surveyor.slots.values() if _at(usual, slot.path) is not None]
    # Whoever names the next agent has not finished.
    switches = [slot for slot in slots if slot.type == "boolean"]
    unfinished = tuple((slot.path, False) for slot in switches if is_answer and _means_finished(slot))
    # Nor does it go on without the other's work.
    unfinished += tuple((slot.path, False) for slot in switches if "background" in field_of(slot.path))
    targets: list[Variation] = []
    others: list[Variation] = []
    lacks_target = False
    for slot in slots:
        options = options_for(slot, about, context)
        is_optional = slot.path in surveyor.optional
        if slot.type == "string" and names_an_agent(field_of(slot.path)) and not targets:
            names = [name for name in options[:_MOST_TARGETS] if not (is_answer and means_the_end(name))]
            targets = [
                Variation(_label(slot, name), 1, ((slot.path, name), *unfinished), target=name) for name in names
            ]
            lacks_target = not (options or is_optional)
            continue
        for boldness, values in ((2, options[:_MOST_OPTIONS]), (3, _edges(slot, description_of(slot, about)))):
            for value in values:
                if value != _at(usual, slot.path) or (is_optional and not is_answer):
                    others.append(Variation(_label(slot, value), boldness, ((slot.path, value),)))
    others += _other_kinds(surveyor)
    if any(slot.type == "array" and _at(usual, slot.path) and slot.schema.get("maxItems") != 1 for slot in slots):
        # An answer's list is often a plan, and one step would never set agents to work side by side.
        others.append(Variation("several items", 1 if is_answer else 2, items=_SEVERAL))
    if surveyor.optional:
        others.append(Variation("no optional fields" if is_answer else "all optional fields", 2, flips_optionals=True))
    named = [_at(usual, slot.path) for slot in slots if _names_a_tool(slot, about, context)]
    tools = [name for name in named if isinstance(name, str) and not means_the_end(name)]
    commands = [slot.path for slot in slots if str(_at(usual, slot.path)).startswith("echo ")]
    has_text = bool(marks_of(json_text(usual)))
    if has_text:
        others.append(Variation("unusual characters", 3, manner="odd"))
    others.sort(key=lambda other: other.boldness)
    given = [slot for slot in slots if slot.path[:1] not in surveyor.optional and "enum" not in slot.schema]
    can_differ = any(slot.type in ("string", "integer", "number") for slot in given)
    return Form(targets, others, can_differ, has_text, tools, commands, lacks_target)


def _names_a_tool(slot: Slot, about: str, context: Context) -> bool:
    """As `tool` and `tool.name` do, and an `action` that is one of a few."""
    names = [spaced(part) for part in slot.path if isinstance(part, str)]
    field = " ".join(names[-2:] if names[-1:] in (["name"], ["type"]) else names[-1:])
    return bool(_A_TOOL.fullmatch(field) or (_AN_ACTION.fullmatch(field) and options_for(slot, about, context)))


def _other_kinds(surveyor: _Surveyor) -> Iterator[Variation]:
    for path, ranks in surveyor.alternatives.items():
        for name in sorted(ranks, key=ranks.__getitem__)[1:_MOST_OPTIONS]:
            yield Variation(_label(surveyor.slots[path], name), 2, ((path, Alternative(name)),))
    for path, slot in surveyor.slots.items():
        if is_best_empty(slot) and not refers_to_others(slot):
            yield Variation(f"{field_of(path)} given", 2, ((path, Alternative()),))


def _means_finished(slot: Slot) -> bool:
    field = field_of(slot.path)
    return leaning(field) == 2 or (leaning(field) == 1 and "satisf" in field.lower())


def _edges(slot: Slot, description: str) -> list[Any]:
    """Rare values that the schema or the description names as possible."""
    schema = slot.schema
    edges: list[Any] = [None] if slot.nullable and slot.path else []
    if slot.type == "array" and not schema.get("minItems") and not schema.get("prefixItems"):
        edges.append([])
    if slot.type in ("integer", "number") and "enum" not in schema:
        largest = FEW if is_a_measure(slot) else SMALL
        bounds = [schema[key] for key in ("minimum", "maximum") if key in schema and abs(schema[key]) <= largest]
        if scale := _SCALE.search(description):
            bounds += [int(scale[1]), int(scale[2])]
        edges += [int(bound) if bound == int(bound) else bound for bound in bounds]
    return edges


def _label(slot: Slot, value: Any) -> str:
    name = ".".join(part for part in slot.path if isinstance(part, str))
    return f"{name}={json_text(value)}" if name else json_text(value)


def _at(value: Any, path: Path) -> Any:
    try:
        for part in path:
            value = value[part]
    except (LookupError, TypeError):
        return None
    return value
