"""The script's entries and their replies, against the requests that came."""

import re
from collections.abc import Iterator

from scrimmage.checks.unmatched import offered_tools
from scrimmage.evidence.mention import Mention, Uses
from scrimmage.history import History
from scrimmage.history.evidence import restart_key, step_keys
from scrimmage.history.fields import whole_field
from scrimmage.history.matching import named, text_in
from scrimmage.history.payloads.models import ModelReplied, ModelRequested, ToolCalled
from scrimmage.history.verdict import who
from scrimmage.history.views import ModelCall, model_calls, refused_requests, run_info, tool_calls
from scrimmage.scenario.environment import references
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import ScriptRule, When
from scrimmage.spec import dump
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
            restarted = any(uses.has(restart_key(step_keys(agent, entry, 1)[0])) for agent in agents)
            misses = {}
            if unused:
                subject = f"entry {number} of the script" if len(entries) > 1 else "the script"
                calls = _calls_by(scenario, history, agents)
                fate = _repeating(unused) if restarted else _fate(history, owner, rule, unused, calls)
                misses = dict.fromkeys(unused, f"{subject} for {owner} {fate}")
            for step, key in enumerate(step_keys(owner, entry, steps), 1):
                yield Mention(key, misses.get(step, ""), "script reply", may_be_the_cause=restarted and step in misses)
            yield from _unfilled(history, owner, rule)
    if scripted:
        yield from _miscalled(history)


def _unfilled(history: History, owner: str, rule: ScriptRule) -> Iterator[Mention]:
    """A script may well hold the shell's `${i}`, so this speaks only where a group of `when` goes unused too."""
    if rule.when is None:
        return
    patterns = rule.when.regex + (rule.when.user.regex if rule.when.user else [])
    groups = {name for pattern in patterns for name in re.compile(pattern).groupindex}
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
    return f"never got to {_replies(unused)}; {owner} sent {counted(len(calls), 'request')}"


def _repeating(unused: list[int]) -> str:
    return (
        f"kept repeating its first reply, and never got to {_replies(unused)}: the requests did not carry "
        "the earlier replies, so each looked like a new conversation; to answer by count, add `in_order: true`"
    )


def _replies(numbers: list[int]) -> str:
    return f"{'reply' if len(numbers) == 1 else 'replies'} {listing(list(map(str, numbers)))}"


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
    in_lane = [call for call in calls if call.request.lane == rule.lane]
    if not in_lane:
        lane = calls[0].request.lane
        return f"it is for the lane {rule.lane}, and the requests came in the lane {lane}; write `lane: {lane}`"
    if rule.when and (misfit := _misfit(history, rule.when, in_lane[:_COMPARED])):
        return misfit
    taken = "its one request" if len(in_lane) == 1 else "each request"
    refused = refused_requests(history)
    if all(call.event.seq in refused for call in in_lane):
        return f"the provider would refuse {taken}"
    return f"another entry or a fault took {taken} first"


def _misfit(history: History, when: When, calls: list[ModelCall]) -> str | None:
    """Applies one condition after another, and tells of the one that leaves no request."""
    for noun, matcher, text_of in (("first user text", when.user, _opening), ("user text", when.latest, _latest)):
        if matcher is None:
            continue
        texts = [text_of(history, call) for call in calls]
        calls = [call for call, text in zip(calls, texts, strict=True) if matcher.matches(text)]
        if not calls:
            nearest = closest(" ".join(matcher.phrases), texts) or ""
            return f"no {noun} fits {when}; the nearest was {quoted(nearest)}"
    offers = [[tool["name"] for tool in history.content(call.request.tools) or ()] for call in calls]
    if not all(map(when.tools_mismatch, offers)):
        return None
    fewest_amiss = min(offers, key=lambda offered: len(set(when.tools or ()) - set(offered)))
    return f"no request fits {when}; the nearest {when.tools_mismatch(fewest_amiss)}"


def _opening(history: History, call: ModelCall) -> str:
    messages = history.content_list(call.request.messages)
    return next((message.get("text", "") for message in messages if message["role"] == "user"), "")


def _latest(history: History, call: ModelCall) -> str:
    return str(whole_field(history, call.event, "text"))
