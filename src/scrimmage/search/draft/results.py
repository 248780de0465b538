"""What a draft expects of the result: in the output, in a file, or in a server's answer."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import islice

from msgspec.structs import replace

from scrimmage.checks.expected.shapes import Expected, ExpectedFile, State
from scrimmage.checks.registry import Rule
from scrimmage.history import History, TextMatcher
from scrimmage.history.flow.reach import direct_pairs
from scrimmage.history.messages import reply_of, strings_in, words_of
from scrimmage.history.payloads.user import UserLeft, UserTyped
from scrimmage.history.views import model_calls
from scrimmage.history.writes import is_bookkeeping
from scrimmage.scenario.model import Scenario
from scrimmage.search.draft.input import is_a_question
from scrimmage.search.draft.serving import last_reply
from scrimmage.search.draft.wiring import pairs_in
from scrimmage.search.draft.wording import MESSAGE
from scrimmage.search.retold.phrases import common, steady
from scrimmage.spec import dump, read
from scrimmage.text.terminal import plain

_MOST_IN_A_RESULT = 2
"""With more replies, the text is a transcript."""


def with_result(scenario: Scenario, history: History, files: Mapping[str, str], before: History) -> Scenario:
    """Unless it checks one. `history` and `files` are from a run of its script, and `before` is of another run."""
    if any(replace(matcher, not_contains=[]) != TextMatcher() for matcher in _matchers(scenario)):
        return scenario
    passed_on = {source for source, _ in pairs_in(scenario.rules)}
    expected = scenario.expected or Expected()
    if written := list(_result_files(files, passed_on))[-1:]:
        state = expected.state or State()
        expected = replace(expected, state=replace(state, files=[*state.files, *written]))
    result = _result_in(history, scenario)
    phrases = _messages(result, passed_on) or _last_reply_in(result, history)
    shown = [source for source, target in direct_pairs(history) if target == "stdout"]
    if shown and not phrases:  # It was wrapped, or put in a box.
        rule = read(Rule, {"reaches": {"from": shown[-1], "to": "stdout", "directly": True}})
        scenario = replace(scenario, rules=[*scenario.rules, rule] if rule not in scenario.rules else scenario.rules)
    if not (phrases or written or _leaves_the_team(scenario)):
        phrases = _last_line(_without_questions(result, history), _result_in(before, scenario))
    if phrases and scenario.run:
        expected = replace(expected, stdout=replace(expected.stdout or TextMatcher(), contains=phrases))
    elif phrases:
        scenario = _with_last_reply(scenario, TextMatcher(phrases))
    return scenario if expected == Expected() else replace(scenario, expected=expected)


def without_outdated_result(
    scenario: Scenario, history: History, files: Mapping[str, str], has_grown: bool
) -> Scenario:
    """A phrase that is missing is outdated if the script no longer says it, or `has_grown` by further replies."""
    said = _said_by(scenario)

    def is_outdated(matcher: TextMatcher | None, texts: list[str]) -> bool:
        missing = [
            phrase for phrase in (matcher.contains if matcher else ()) if not any(phrase in text for text in texts)
        ]
        return any(has_grown or phrase not in said for phrase in missing)

    result = [_result_in(history, scenario)]
    if scenario.steps and is_outdated(scenario.steps[-1].reply, result):
        scenario = _with_last_reply(scenario, None)
    expected = scenario.expected
    if expected and is_outdated(expected.stdout, result):
        expected = replace(expected, stdout=None)
    if expected and expected.state:
        texts = {
            file.path: [files[path] for path in files if fnmatchcase(path, file.path)] for file in _files(expected)
        }
        kept = [file for file in _files(expected) if not is_outdated(file.content, texts[file.path])]
        state = replace(expected.state, files=kept)
        expected = replace(expected, state=None if state == State() else state)
    return replace(scenario, expected=expected)


def checks_a_reply(scenario: Scenario) -> bool:
    """Whether the result that it checks holds words of the script's."""
    said = _said_by(scenario)
    is_expected = any(phrase in said for matcher in _matchers(scenario) for phrase in matcher.contains)
    return is_expected or _leaves_the_team(scenario)


def expected_phrases(scenario: Scenario) -> list[str]:
    return [phrase for matcher in _matchers(scenario) for phrase in matcher.contains]


def _matchers(scenario: Scenario) -> list[TextMatcher]:
    expected = scenario.expected or Expected()
    matchers = [expected.stdout, *(file.content for file in _files(expected)), *(step.reply for step in scenario.steps)]
    return [matcher for matcher in matchers if matcher]


def _files(expected: Expected) -> list[ExpectedFile]:
    return expected.state.files if expected.state else []


def _said_by(scenario: Scenario) -> str:
    return "\n".join(strings_in(dump(scenario.script)))


def _leaves_the_team(scenario: Scenario) -> bool:
    """Whether a rule follows some work to a host, a file or the output."""
    return any(target == "stdout" or not isinstance(target, str) for _, target in pairs_in(scenario.rules))


def _with_last_reply(scenario: Scenario, matcher: TextMatcher | None) -> Scenario:
    last = [replace(step, reply=matcher) if step.http else step for step in scenario.steps[-1:]]
    return replace(scenario, steps=[*scenario.steps[:-1], *last])


def _result_in(history: History, scenario: Scenario) -> str:
    return plain(history.output()) if scenario.run else last_reply(history)


def _result_files(files: Mapping[str, str], passed_on: set[str]) -> Iterator[ExpectedFile]:
    """The one with the latest reply comes last."""
    latest = {
        path: max((int(number) for number, _ in MESSAGE.findall(text)), default=0) for path, text in files.items()
    }
    for path in sorted(files, key=latest.__getitem__):
        if latest[path] and not is_bookkeeping(path):
            glob = re.sub(r"\0(?:[\0_-]*\0)?", "*", steady(path))  # Its name may hold the time.
            yield ExpectedFile(glob, content=TextMatcher(_messages(files[path], passed_on)))


def _messages(text: str, passed_on: set[str]) -> list[str]:
    """Of a transcript, only the latest, and the latest of each agent whose work went to no other."""
    found = sorted(MESSAGE.finditer(text), key=lambda message: int(message[1]))
    if len(found) <= _MOST_IN_A_RESULT:
        return list(dict.fromkeys(message[0] for message in found))
    latest = {message[2]: message[0] for message in found}
    ends = [message for agent, message in latest.items() if agent not in passed_on]
    return list(dict.fromkeys([*ends, found[-1][0]]))


def _last_reply_in(text: str, history: History) -> list[str]:
    """A piece of one that the user has written."""
    replies = [words_of(reply_of(history, call)) for call in reversed(model_calls(history))]
    phrases = (phrase for reply in replies if reply.strip() for phrase in common([reply, text]) if " " in phrase)
    return list(islice((phrase for phrase in phrases if not phrase.startswith(("Message", "from "))), 1))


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
