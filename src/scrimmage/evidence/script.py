"""The script's entries and steps, against the requests that came."""

import re
from collections.abc import Iterator

from scrimmage.checks.unmatched import offered_tools
from scrimmage.evidence.mention import Mention, Uses
from scrimmage.history import History
from scrimmage.history.evidence import step_keys
from scrimmage.history.fields import whole_field
from scrimmage.history.matching import named, text_in
from scrimmage.history.payloads.exchange import ObservedRefusal
from scrimmage.history.payloads.models import ModelReplied, ModelRequested, ToolCalled
from scrimmage.history.verdict import who
from scrimmage.history.views import ModelCall, model_calls, run_info, tool_calls
from scrimmage.scenario.environment import references
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import ScriptRule
from scrimmage.spec import dump
from scrimmage.text.encoding import encode
from scrimmage.text.likeness import closest, instead, lookalike
from scrimmage.text.words import counted, listing, quoted

_COMPARED = 200
"""How many requests are searched for the nearest text."""


def script_mentions(scenario: Scenario, history: History, uses: Uses) -> Iterator[Mention]:
    scripted = run_info(history).mode == "script"
    for owner, agents, entries in _scripts(scenario):
        for number, entry in enumerate(entries, 1):
            rule = ScriptRule(steps=[entry]) if isinstance(entry, str) else entry
            if rule.improvise:  # It is there for requests that may never come.
                continue
            steps = max(1, len(rule.steps))
            by_step = zip(*(step_keys(agent, entry, steps) for agent in agents), strict=True)
            unused = [step for step, keys in enumerate(by_step, 1) if scripted and all(map(uses.lacks, keys))]
            misses = {}
            if unused:
                subject = f"entry {number} of the script" if len(entries) > 1 else "the script"
                fate = _fate(history, owner, rule, unused, _calls_by(scenario, history, agents))
                misses = dict.fromkeys(unused, f"{subject} for {owner} {fate}")
            for step, key in enumerate(step_keys(owner, entry, steps), 1):
                yield Mention(key, misses.get(step, ""), "script step")
            yield from _unfilled(history, owner, rule)
    if scripted:
        yield from _miscalled(history)


def _unfilled(history: History, owner: str, rule: ScriptRule) -> Iterator[Mention]:
    """A script may well hold the shell's `${i}`, so this speaks only where a group of `when` goes unused too."""
    if rule.when is None:
        return
    groups = {name for pattern in rule.when.regex for name in re.compile(pattern).groupindex}
    if not groups:
        return
    written = references(text_in(dump(rule.steps)))
    spare = sorted(groups - written)
    if not spare:
        return
    sent = text_in([event.data for event in history.of(ModelReplied.TYPE, ToolCalled.TYPE)])
    for name in sorted(written - groups):
        if f"${{{name}}}" in sent:
            hint = instead(name, spare, "`when` captures")
            yield Mention("", f"the script for {owner} sent ${{{name}}} as it is{hint}")


def _miscalled(history: History) -> Iterator[Mention]:
    """A script may call an unknown tool on purpose, so only a near miss counts."""
    unknown = [use.call.tool for use in tool_calls(history) if use.call.offered is False and not use.injected]
    if not unknown:
        return
    offered = offered_tools(history)
    for tool in dict.fromkeys(unknown):
        meant = lookalike(tool, offered)
        if meant and tool not in offered:
            yield Mention("", f"the script calls {tool}, which was not offered; did you mean {meant}?")


def _fate(history: History, owner: str, rule: ScriptRule, unused: list[int], calls: list[ModelCall]) -> str:
    if len(unused) >= len(rule.steps):
        return f"never answered: {_why(history, owner, rule, calls)}"
    noun = "step" if len(unused) == 1 else "steps"
    return f"never got to {noun} {listing(list(map(str, unused)))}; {owner} sent {counted(len(calls), 'request')}"


def _scripts(scenario: Scenario) -> Iterator[tuple[str, list[str], list[str | ScriptRule]]]:
    """Each script's owner, and the keys under which it is played."""
    for key, entries in scenario.script.items():
        yield key, [key], entries
    for name, role in scenario.roles.items():
        # An agent that is spawned later has a name that the scenario does not know.
        if players := [member for member, agent in scenario.roster.items() if agent.role_for(member) == name]:
            yield f"the role {name}", players, role.play


def _calls_by(scenario: Scenario, history: History, keys: list[str]) -> list[ModelCall]:
    members = [member for key in keys if key in scenario.agents for member in scenario.agents[key].names(key)]
    return [call for call in model_calls(history) if any(named(name, call.event.agent) for name in keys + members)]


def _why(history: History, owner: str, rule: ScriptRule, calls: list[ModelCall]) -> str:
    if not calls:
        askers = map(who, history.of(ModelRequested.TYPE))
        return f"no request came from {owner}{instead(owner, askers, 'requests came from')}"
    in_lane = [call.event for call in calls if call.request.lane == rule.lane]
    if not in_lane:
        lane = calls[0].request.lane
        return f"it is for the lane {rule.lane}, and the requests came in the lane {lane}; write `lane: {lane}`"
    texts = [str(whole_field(history, request, "text")) for request in in_lane[:_COMPARED]]
    if rule.when and not any(map(rule.when.matches, texts)):
        nearest = closest(" ".join(rule.when.phrases), texts) or ""
        written = dump(rule.when)
        if isinstance(written, list) and len(written) == 1:
            [written] = written
        return f"no user text fits `when: {encode(written).decode()}`; the nearest was {quoted(nearest)}"
    taken = "its one request" if len(in_lane) == 1 else "each request"
    refused = {refusal.request for refusal in ObservedRefusal.all(history) if refusal.refused}
    if all(request.seq in refused for request in in_lane):
        return f"the provider would refuse {taken}"
    return f"another entry or a fault took {taken} first"
