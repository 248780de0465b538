"""The names that one part of a scenario declares and another may refer to."""

from collections.abc import Collection

from scrimmage.checks.expected import EXPECTATIONS
from scrimmage.checks.registry import Rule
from scrimmage.checks.verdicts import RECORDED_CHECKS
from scrimmage.spec import Map, Node, Seq, to_data

_MOST_MEMBERS = 10_000


def declared_names(document: Map) -> dict[str, Collection[str]]:
    """By kind. They are taken from the raw nodes, so that one mistake does not hide another."""
    names: dict[str, Collection[str]] = {}
    expected = document.get("expected")
    if isinstance(expected, Map) and "violates" in expected:  # Only that names checks, and rules are slow to import.
        built_in = [*Rule.choices(), *EXPECTATIONS, *RECORDED_CHECKS, "verify", "evidence"]
        names["check"] = [*built_in, *_own_rules(document.get("rules"))]
    for kind, key in (("task", "tasks"), ("service", "services"), ("workspace", "workspaces")):
        declared = document.get(key)
        names[kind] = list(declared) if isinstance(declared, Map) else []
    agents = document.get("agents")
    if isinstance(agents, Map) and agents:  # With none, a team may name its agents in URLs, so any name is possible.
        names["agent"] = _members(agents)
    return names


def _own_rules(rules: Node | None) -> list[str]:
    """The function of each `python: FILE.py:FUNCTION`."""
    if not isinstance(rules, Seq):
        return []
    return [str(rule["python"]).rpartition(":")[2] for rule in rules if isinstance(rule, Map) and "python" in rule]


def _members(agents: Map) -> list[str]:
    members = ["main"]
    for name, agent in agents.items():
        members.append(name)
        members += [f"{name}-{number}" for number in range(1, _count(agent) + 1)]
    return members


def _count(agent: Node) -> int:
    if not isinstance(agent, Map) or "count" not in agent:
        return 0
    count = to_data(agent["count"])
    return min(count, _MOST_MEMBERS) if isinstance(count, int) else 0
