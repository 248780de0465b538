"""Finds what one conversation got of another's."""

import re
from collections.abc import Iterator
from itertools import permutations

from scrimmage.checks.hunt.baseline import Baseline
from scrimmage.checks.hunt.findings import finding
from scrimmage.history import History, Verdict
from scrimmage.history.flow.graph import Flow, flow
from scrimmage.history.messages import messages_of, opening_of, system_of, words_of
from scrimmage.history.views import model_calls
from scrimmage.text.words import quoted

_MOST_DIFFERENT_WORDS = 3


def crosstalk(history: History, then: Baseline, now: Baseline) -> Iterator[Verdict]:
    same = then.counterparts(now.flow)
    for talk, what in [*_swapped_results(then, now, same), *_results_about_another(history, now)]:
        yield _leak(history, talk, "a tool result", what)
    for talk, what in _stray_replies(then.flow, now.flow, same):
        yield _leak(history, talk, "a reply", what)


def _swapped_results(then: Baseline, now: Baseline, same: dict[int, int]) -> Iterator[tuple[int, str]]:
    for talk, before in same.items():
        usual = set(map(_wording, then.results.get(before, ())))
        for result in now.results.get(talk, ()):
            owners = [other for other, results in then.results.items() if result in results]
            if owners and _wording(result) not in usual:
                whose = _whose(then.flow, owners[0], before)
                yield talk, f"a tool result that otherwise goes to {whose}: {quoted(result)}"


def _results_about_another(history: History, now: Baseline) -> Iterator[tuple[int, str]]:
    """State that two sessions share is often overwritten before any reply, so that no order goes without the leak.

    It shows where they open alike but for a name, run at once, and both get the result with the name of one.
    """
    for talk, other in permutations(now.results, 2):
        shared = set(now.results[talk]).intersection(now.results[other])
        if not shared or now.flow.talks[talk].role != now.flow.talks[other].role or not _overlap(history, talk, other):
            continue
        ours = _opening(history, talk)
        theirs = _opening(history, other)
        if max(len(ours - theirs), len(theirs - ours)) > min(_MOST_DIFFERENT_WORDS, len(ours & theirs)):
            continue
        names = theirs - _words_given(history, talk)
        for result in sorted(shared):
            if names and names <= _words(result) and _words(result).isdisjoint(ours - theirs):
                about = quoted(" ".join(sorted(names)))
                yield talk, f"the tool result of another, which alone had spoken of {about}: {quoted(result)}"


def _stray_replies(then: Flow, now: Flow, same: dict[int, int]) -> Iterator[tuple[int, str]]:
    for source, before in same.items():
        if source in now.vague or before in then.vague:
            continue
        usual = {before, *(then.nodes[node].talk for node in then.reached(then.nodes_of(before)))}
        for node in now.reached(now.nodes_of(source)):
            reader = now.nodes[node].talk
            if reader is not None and reader in same and same[reader] not in usual:
                yield reader, f"the words of {_whose(now, source, reader)}, which never reach it otherwise"


def _wording(result: str) -> str:
    """A counter or a clock gives its numbers out in any order."""
    return re.sub(r"\d+", "0", result)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{2,}", text.lower()))


def _opening(history: History, talk: int) -> set[str]:
    first = model_calls(history)[flow(history).nodes_of(talk)[0]]
    return _words(opening_of(history, first))


def _words_given(history: History, talk: int) -> set[str]:
    """All in its last request but what tools said."""
    call = model_calls(history)[flow(history).nodes_of(talk)[-1]]
    texts = [words_of(message) for message in messages_of(history, call) if message["role"] != "tool"]
    return _words("\n".join([system_of(history, call), *texts]))


def _overlap(history: History, talk: int, other: int) -> bool:
    ours = flow(history).nodes_of(talk)
    theirs = flow(history).nodes_of(other)
    return ours[0] < theirs[-1] and theirs[0] < ours[-1]


def _whose(traced: Flow, talk: int, beside: int) -> str:
    is_own = traced.talks[talk].role == traced.talks[beside].role
    return f"{'another' if is_own else 'a'} conversation of {traced.talks[talk].agent}"


def _leak(history: History, talk: int, kind: str, what: str) -> Verdict:
    call = model_calls(history)[flow(history).nodes_of(talk)[-1]]
    agent = call.event.agent
    lines = [f"{agent}'s conversation about {quoted(call.request.text)} got", what]
    return finding("notice", f"{kind} reaches another conversation", agent, lines, call.event)
