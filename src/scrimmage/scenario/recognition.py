"""How much a YAML document looks like a scenario. Other tools also call their keys `run`, `steps` and `expected`."""

import re
from collections.abc import Collection, Iterator
from enum import IntEnum
from itertools import islice

from scrimmage.checks.expected import Expected
from scrimmage.checks.registry import Rule
from scrimmage.exchange.faults.fault import Fault
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.services import Service
from scrimmage.scenario.sources import EventSource
from scrimmage.scenario.steps import Step
from scrimmage.scenario.tasks import Task
from scrimmage.spec import Map, Node, Seq, Spec, is_null, to_node
from scrimmage.spec.base import keys_of


class Resemblance(IntEnum):
    NONE = 0
    FAINT = 1
    """Somewhere it says what only a scenario would, but as a whole it does not read as one."""
    PARTIAL = 2
    """It has a scenario's keys, but lacks a part or holds other values, or it is a tri-agent case."""
    PLAIN = 3
    """It reads as a scenario, but in words that any test tool might use."""
    CERTAIN = 4
    """It also says something that only a scenario would."""


_KEYS = {*Scenario.__struct_encode_fields__, "cases"}
_CHECKS = {"rules", "expected", "cases"}
_ACTIONS = {"run", "steps", "services", "agents"}
_TELLTALES = [{"run"}, {"expected"}, {"cases", "rules"}, {"faults"}, {"agents", "tasks"}, {"agents", "script"}]
_TRI_AGENT = {"id", "input", "expected"}
_INPUT_KINDS = {"command", "task", "event", "api", "file"}
_OF_A_TEST = {"category", "setup", "teardown"}
_EVERYONES = {"name", "id", "description", "tags", "env", "timeout"}
"""Keys that say nothing of whose file it is."""

_LISTS_OF: dict[str, type[Spec]] = {"steps": Step, "faults": Fault, "events": EventSource}
_MAPS_OF: dict[str, type[Spec]] = {"services": Service, "agents": Agent, "tasks": Task}
_OUR_VARIABLE = re.compile(r"\$\{?(SCENARIO_DIR\b|SCRIMMAGE_)")
_DEEPEST = 3
_MOST_PARTS = 200
"""How far a misplaced scenario is looked for. To weigh each row of a large table would be slow."""

Entry = tuple[str, Node]


def resemblance_of(document: Node) -> Resemblance:
    """A misspelt key counts as the key that was meant, or a mistaken scenario would silently never run."""
    resemblance = _resemblance_as_written(document)
    parts = islice(_maps_in(document, _DEEPEST), _MOST_PARTS)
    if resemblance is Resemblance.NONE and any(map(_is_misplaced, parts)):
        return Resemblance.FAINT
    return resemblance


def _maps_in(node: Node, depth: int) -> Iterator[Map]:
    """Steps are left out: those of a CI job have `run` too, and may well use our variables."""
    if isinstance(node, Map):
        yield node
        node = Seq(value for key, value in node.items() if key != "steps")
    if isinstance(node, Seq) and depth:
        for child in node:
            yield from _maps_in(child, depth - 1)


def _is_misplaced(part: Map) -> bool:
    if _OUR_VARIABLE.search(" ".join(_texts(part.get("run", Seq())))):
        return True
    if "input" in part and _is_unfinished_case(dict(_entries(part))):
        return True
    if _ACTIONS.isdisjoint(part) and "rules" not in part:
        return False
    return _is_our_rules(part.get("rules", Seq())) or _resemblance_as_written(part) is Resemblance.CERTAIN


def _resemblance_as_written(document: Node) -> Resemblance:
    entries = list(_entries(document))
    keys = {key for key, _ in entries}
    names_a_rule = any(key == "rules" and _is_our_rules(value) for key, value in entries)
    if _is_tri_agent_case(dict(entries)):
        return Resemblance.PARTIAL
    if not _has_our_keys(keys):
        return Resemblance.FAINT if names_a_rule else Resemblance.NONE
    ours = [_holds_ours(key, value) for key, value in entries if key not in _EVERYONES]
    share = sum(ours) / max(len(ours), 1)
    if share < 1 / 2:
        return Resemblance.PARTIAL if _runs_and_checks(keys) or keys <= _KEYS else Resemblance.NONE
    if "input" in keys or not _runs_and_checks(keys):
        return Resemblance.PARTIAL
    if names_a_rule or any(_OUR_VARIABLE.search(text) for text in _texts(document)):
        return Resemblance.CERTAIN
    if share <= 2 / 3:
        return Resemblance.PARTIAL
    if _varies_one_run(document) or any(_is_ours_alone(key, value) for key, value in entries):
        return Resemblance.CERTAIN
    return Resemblance.PLAIN


def rough_resemblance(text: str) -> Resemblance:
    """For text that is not valid YAML. It goes by the outermost keys."""
    found = re.findall(r"""^( *)[{"']*([\w-]+)["']? *:""", text, re.MULTILINE)
    outermost = min((indent for indent, _ in found), default="")
    keys = {key for indent, key in found if indent == outermost}
    resemblance = resemblance_of(to_node(dict.fromkeys(keys)))
    names_a_rule = any(name in text for name in Rule.choices() if "_" in name)
    if resemblance is Resemblance.PLAIN and (
        names_a_rule or _OUR_VARIABLE.search(text) or {"agents", "script"} <= keys
    ):
        return Resemblance.CERTAIN
    anywhere = {key for _, key in found}
    if resemblance is Resemblance.NONE and ((names_a_rule and "rules" in anywhere) or "$SCENARIO_DIR" in text):
        return Resemblance.FAINT
    return resemblance


def _entries(document: Node) -> Iterator[Entry]:
    """Its own keys with their values, and those of its cases."""
    if not isinstance(document, Map):
        return
    could_be_typos = len(document) <= 2 * len(_KEYS)  # Guessing at each key of a large table would be slow.
    for written, value in document.items():
        key = _meant(written, _KEYS) if could_be_typos else written
        yield key, value
        if key == "cases" and isinstance(value, Map):
            for case in value.values():
                yield from _entries(case)


def _is_tri_agent_case(entries: dict[str, Node]) -> bool:
    """Also one that lacks its `id` or its `expected`. A data pipeline's file has such an `input`, and neither."""
    given = entries.get("input")
    if not (isinstance(given, Map) and str(given.get("type")) in given):
        return False
    return isinstance(entries.get("expected"), Map) or {"id", "category"} <= entries.keys()


def _is_unfinished_case(entries: dict[str, Node]) -> bool:
    """A tri-agent case with a part missing or malformed, as against a data pipeline or a row of a data set."""
    given = entries["input"]
    foreign = entries.keys() - _KEYS - {"input"}
    if isinstance(given, Map):
        kinds = _INPUT_KINDS & {*given, _meant(str(given.get("type")), _INPUT_KINDS)}
        if kinds and not foreign:
            return True
        if kinds & {"command", "task"} and len(foreign) * 3 <= len(entries):
            return True
    if foreign or "id" not in entries:
        return False
    # In a file that is not valid YAML, only the keys are known.
    return is_null(given) or not _OF_A_TEST.isdisjoint(entries)


def _has_our_keys(keys: set[str]) -> bool:
    if keys >= _TRI_AGENT:
        return True
    telling = any(telltale <= keys for telltale in _TELLTALES) and "input" not in keys
    return (_runs_and_checks(keys) or telling) and len(keys - _KEYS) * 2 <= len(keys)


def _runs_and_checks(keys: set[str]) -> bool:
    return bool(keys & _ACTIONS and keys & _CHECKS)


def _holds_ours(key: str, value: Node) -> bool:
    """Whether the key is ours, and its value roughly what we keep there."""
    if key == "input":
        return isinstance(value, Map) and "type" in value
    if key not in _KEYS:
        return False
    if is_null(value):
        return True
    if key in _LISTS_OF:
        return all(_resembles(item, _LISTS_OF[key]) for item in _items(value))
    if key in _MAPS_OF:
        return isinstance(value, Map) and all(_resembles(item, _MAPS_OF[key]) for item in value.values())
    match key:
        case "run":
            return not isinstance(value, Map)
        case "expected":
            return _resembles(value, Expected)
        case "rules":
            return value == [] or _is_our_rules(value)
        case "cases" | "script":
            return isinstance(value, Map)
    return True


def _resembles(node: Node, shape: type[Spec]) -> bool:
    if not isinstance(node, Map):
        return is_null(node) or shape.shorthand is not None
    known = keys_of(shape)
    return sum(_meant(key, known) in known for key in node) * 2 >= len(node)


def _is_our_rules(rules: Node) -> bool:
    names = []
    for rule in _items(rules):
        if isinstance(rule, Map):
            names += list(rule)
        elif isinstance(rule, str):
            names.append(rule)
    known = Rule.choices()
    ours = [name for name in (_meant(name, known) for name in names) if name in known]
    if any("_" in name for name in ours):
        return len(ours) * 2 >= len(names)
    return 0 < len(ours) == len(names)  # Another tool may well have a rule called `never` or `python`.


def _is_ours_alone(key: str, value: Node) -> bool:
    if not value or isinstance(value, str) or not _holds_ours(key, value):
        return False
    match key:
        case "expected":
            return "violates" in value
        case "agents" if isinstance(value, Map):
            return any(isinstance(agent, Map) and agent.keys() & {"match", "backend"} for agent in value.values())
    return key in ("script", "faults")


def _varies_one_run(document: Node) -> bool:
    """Cases that change a shared command. Other tools have such tables too, so every key must be ours to the letter."""
    if not isinstance(document, Map) or _ACTIONS.isdisjoint(document):
        return False
    cases = document.get("cases")
    return isinstance(cases, Map) and all(map(_has_only_our_keys, [document, *cases.values()]))


def _has_only_our_keys(case: Node) -> bool:
    if not isinstance(case, Map):
        return is_null(case)
    expected = case.get("expected", Map())
    if not isinstance(expected, Map):
        return False
    return case.keys() <= _KEYS and expected.keys() <= set(Expected.__struct_encode_fields__)


def _meant(word: str, known: Collection[str]) -> str:
    if word in known:
        return word
    from difflib import get_close_matches

    jumbled = [each for each in known if sorted(each) == sorted(word.lower())]
    candidates = jumbled or get_close_matches(word.lower(), known, 1, 0.75)
    return min(candidates, default=word)


def _items(node: Node) -> list[Node]:
    return node if isinstance(node, Seq) else [node]


def _texts(node: Node) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    else:
        children = node.values() if isinstance(node, Map) else node
        for child in children:
            yield from _texts(child)
