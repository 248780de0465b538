"""The rules of a draft: who ran, and whose work reached whom."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from scrimmage.checks.registry import Rule
from scrimmage.checks.rules.reaches import Destination
from scrimmage.checks.sequences import turns
from scrimmage.history import History
from scrimmage.history.flow.places import Place
from scrimmage.history.flow.reach import direct_replies
from scrimmage.history.flow.user import USER, told_by_the_user
from scrimmage.spec import dump, read

_LONGEST_SEQUENCE = 24

Target = str | Destination


def with_wiring(rules: list[Rule], history: History, has_one_order: bool) -> list[Rule]:
    """Adds those that are missing."""
    added: list[dict[str, Any]] = []
    if turns(history) and not any(rule.name == "sequence" for rule in rules):
        added.append({"sequence": _sequence(turns(history), has_one_order)})
    checked = set(pairs_in(rules))
    targets = defaultdict(list)
    for source, target, replies in _seen(history):
        if (source, target) not in checked:
            targets[source, replies].append(target)
    for (source, replies), own in targets.items():
        added.append({"reaches": {"from": source, "to": dump(own), "directly": True, "replies": replies}})
    return [*rules, *(read(Rule, rule) for rule in added)]


def still_fits(rule: Rule, history: History) -> bool:
    """False for a rule such as a draft has, if an edit of the script has outdated it."""
    if rule.name == "sequence" and rule.settings.mode in ("exact", "unordered"):
        return _outcome(rule, history) == "pass"
    if rule.name != "reaches" or not rule.settings.directly:
        return True
    # Between two agents that still run, lost work is a bug.
    names = {name for pair in pairs_in([rule]) for name in pair if isinstance(name, str)}
    return names <= {USER, "stdout", *turns(history)} and _outcome(rule, history) != "unknown"


def pairs_in(rules: list[Rule]) -> Iterator[tuple[str, Target]]:
    for settings in (rule.settings for rule in rules if rule.name == "reaches"):
        yield from ((source, target) for source in settings.from_ for target in settings.to)


def _outcome(rule: Rule, history: History) -> str:
    verdict = rule.apply(history)
    return verdict.outcome if verdict else "pass"


def _sequence(names: list[str], has_one_order: bool) -> dict[str, Any]:
    if has_one_order and len(names) <= _LONGEST_SEQUENCE:
        return {"of": names, "mode": "exact"}
    return {"of": list(dict.fromkeys(names)), "mode": "unordered"}


def _seen(history: History) -> Iterator[tuple[str, Target, int]]:
    """Replies are counted only where most of them arrive, or a shared transcript would need a rule for every pair."""
    if USER not in turns(history):
        yield from ((USER, agent, 1) for agent in told_by_the_user(history))
    counts: dict[str, dict[Place, int]] = defaultdict(dict)
    for (sender, place), replies in direct_replies(history).items():
        if place.kind in ("agent", "outside"):
            counts[sender.name][place] = len(replies)
    for source, own in counts.items():
        for place, count in own.items():
            target = place.name if place.kind == "agent" else Destination(host=place.name)
            yield source, target, count if count == max(own.values()) else 1
