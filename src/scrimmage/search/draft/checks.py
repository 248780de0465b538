"""What a draft checks: who ran, whose work reached whom, and the result."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

from msgspec.structs import replace

from scrimmage.checks.expected.shapes import Expected, ExpectedFile, State
from scrimmage.checks.registry import Rule
from scrimmage.checks.rules.reaches import reaches
from scrimmage.checks.sequences import judge_sequence, turns
from scrimmage.history import History, TextMatcher
from scrimmage.history.flow.reach import direct_pairs, direct_replies
from scrimmage.history.messages import reply_of, strings_in, words_of
from scrimmage.history.payloads.user import UserLeft, UserTyped
from scrimmage.history.views import model_calls
from scrimmage.history.writes import is_bookkeeping
from scrimmage.scenario.model import Scenario
from scrimmage.search.draft.serving import last_reply
from scrimmage.search.draft.typist import is_a_question
from scrimmage.search.draft.wording import MESSAGE
from scrimmage.search.retold.phrases import common, steady
from scrimmage.search.retold.turns import overlap, turns_of
from scrimmage.spec import dump, read
from scrimmage.text.terminal import plain

_LONGEST_SEQUENCE = 24
_MOST_IN_A_RESULT = 2


def with_checks(scenario: Scenario, history: History, files: Mapping[str, str], before: History) -> Scenario:
    """Adds those that it lacks. `history` and `files` are from a run of its script, and `before` is of another run."""
    pairs = [pair for pair in direct_pairs(history) if pair[1] != "stdout"]
    rules = list(scenario.rules)
    if not scenario.names_rule("sequence") and turns(history):
        rules.append(read(Rule, {"sequence": _sequence(history)}))
    checked = {(source, target) for rule in rules if rule.name == "reaches" for source, target in _pairs_of(rule)}
    targets = defaultdict(list)
    for source, target in pairs:
        if (source, target) not in checked:
            targets[source, _replies_to_count(history, source, target)].append(target)
    for (source, replies), names in targets.items():
        rules.append(read(Rule, {"reaches": {"from": source, "to": names, "directly": True, "replies": replies}}))
    passed_on = {source for source, _ in pairs}
    return _with_result(replace(scenario, rules=rules), history, files, before, passed_on)


def without_outdated_checks(scenario: Scenario, history: History, files: Mapping[str, str]) -> Scenario:
    """Of the kinds that a draft has, those that do not hold in this run."""

    def holds(rule: Rule) -> bool:
        if rule.name == "sequence" and rule.settings.mode in ("exact", "unordered"):
            return judge_sequence(history, rule.settings.of, rule.settings.mode).outcome == "pass"
        is_drafted = rule.name == "reaches" and rule.settings.directly and not rule.settings.names_a_file
        return not is_drafted or reaches(history, rule.settings).outcome == "pass"

    def kept(matcher: TextMatcher | None, text: str) -> TextMatcher | None:
        return matcher if matcher is None or matcher.matches(text) else None

    result = _result_in(history, scenario)
    expected = scenario.expected and replace(scenario.expected, stdout=kept(scenario.expected.stdout, result))
    if expected and expected.state == State(written := expected.state.files if expected.state else []):
        is_there = all(_is_written(file, files) for file in written)
        expected = expected if is_there else replace(expected, state=None)
    last = [replace(step, reply=kept(step.reply, result)) if step.http else step for step in scenario.steps[-1:]]
    rules = list(filter(holds, scenario.rules))
    return replace(scenario, rules=rules, expected=expected, steps=[*scenario.steps[:-1], *last])


def _is_written(file: ExpectedFile, files: Mapping[str, str]) -> bool:
    texts = [text for path, text in files.items() if fnmatchcase(path, file.path)]
    return file.content is None or any(map(file.content.matches, texts))


def checks_a_reply(scenario: Scenario) -> bool:
    """Whether the result that it checks holds words of the script's."""
    expected = scenario.expected or Expected()
    files = expected.state.files if expected.state else []
    matchers = [expected.stdout, *(file.content for file in files), *(step.reply for step in scenario.steps)]
    said = "\n".join(strings_in(dump(scenario.script)))
    return any(phrase in said for matcher in matchers if matcher for phrase in matcher.contains)


def checks_the_result(scenario: Scenario) -> bool:
    expected = scenario.expected or Expected()
    is_printed = expected.stdout is not None and replace(expected.stdout, not_contains=[]) != TextMatcher()
    return bool(is_printed or expected.state or any(step.reply for step in scenario.steps))


def _sequence(history: History) -> dict[str, Any]:
    """Agents that work at the same time may take their turns in any order."""
    names = turns(history)
    is_a_race = overlap([turn for turn in turns_of(history) if turn.lane != "side"])
    if is_a_race or len(names) > _LONGEST_SEQUENCE:
        return {"of": list(dict.fromkeys(names)), "mode": "unordered"}
    return {"of": names, "mode": "exact"}


def _replies_to_count(history: History, source: str, target: str) -> int:
    """Only where most of them arrive, or a shared transcript would need a rule for every pair."""
    counts = {
        place.name: len(replies)
        for (sender, place), replies in direct_replies(history).items()
        if sender.name == source and place.kind == "agent"
    }
    return counts[target] if counts[target] == max(counts.values()) else 1


def _pairs_of(rule: Rule) -> Iterator[tuple[str, Any]]:
    return ((source, target) for source in rule.settings.from_ for target in rule.settings.to)


def _with_result(
    scenario: Scenario, history: History, files: Mapping[str, str], before: History, passed_on: set[str]
) -> Scenario:
    if checks_the_result(scenario):
        return scenario
    result = _result_in(history, scenario)
    phrases = _messages(result, passed_on) or _last_reply_in(result, history)
    phrases = phrases or _last_line(_without_questions(result, history), _result_in(before, scenario))
    matcher = TextMatcher(phrases) if phrases else None
    if not scenario.run:
        steps = [replace(step, reply=matcher) if step.http else step for step in scenario.steps[-1:]]
        return replace(scenario, steps=[*scenario.steps[:-1], *steps])
    expected = scenario.expected or Expected()
    if matcher:
        expected = replace(expected, stdout=replace(expected.stdout or matcher, contains=phrases))
    for path, text in files.items():
        phrases = _messages(text, passed_on)
        if phrases and not is_bookkeeping(path):
            glob = re.sub(r"\0(?:[\0_-]*\0)?", "*", steady(path))  # Its name may hold the time.
            expected = replace(expected, state=State([ExpectedFile(glob, content=TextMatcher(phrases))]))
    return replace(scenario, expected=None if expected == Expected() else expected)


def _result_in(history: History, scenario: Scenario) -> str:
    return plain(history.output()) if scenario.run else last_reply(history)


def _messages(text: str, passed_on: set[str]) -> list[str]:
    """Of a transcript, only the latest, and the latest of each agent whose work went to no other."""
    found = sorted(MESSAGE.finditer(text), key=lambda message: int(message[1]))
    if len(found) <= _MOST_IN_A_RESULT:
        return list(dict.fromkeys(message[0] for message in found))
    latest = {message[2]: message[0] for message in found}
    ends = [message for agent, message in latest.items() if agent not in passed_on]
    return list(dict.fromkeys([*ends, *(message[0] for message in found[-1:])]))


def _last_reply_in(text: str, history: History) -> list[str]:
    """A piece of one that the user has written."""
    replies = [words_of(reply_of(history, call)) for call in reversed(model_calls(history))]
    phrases = (phrase for reply in replies if reply.strip() for phrase in common([reply, text]) if " " in phrase)
    return list(islice(phrases, 1))


def _without_questions(printed: str, history: History) -> str:
    for event in history.of(UserTyped.TYPE, UserLeft.TYPE):
        question = event.get("prompt") or ""
        printed = printed.replace(question, "") if is_a_question(question) else printed
    return printed


def _last_line(printed: str, before: str) -> list[str]:
    """A piece of it that two runs had."""
    lines = [line for line in printed.splitlines() if any(map(str.isalpha, line))]
    phrases = (phrase for line in reversed(lines[-3:]) for phrase in common([line, before]))
    return list(islice(phrases, 1))
