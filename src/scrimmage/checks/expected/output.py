"""How a process ended, and what it printed."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from scrimmage.history import History, TextMatcher, Verdict
from scrimmage.history.payloads.run import ObservedTruncated, ProcessExited, ProcessStarted
from scrimmage.history.payloads.user import user_left
from scrimmage.spec import dump
from scrimmage.text.likeness import lookalike_in
from scrimmage.text.terminal import is_blank, plain
from scrimmage.text.words import quoted

SHOWN_CHARACTERS = 2000
_SEARCHED_FOR_SLIPS = 200_000
_NONE_OF_THEM = r"\b(?:0|[Nn]o) \w+"
"""As in `0 errors`, which is no near miss of ERROR."""
_ANCHOR_OR_GROUP = r"[$^]|\\[AZbB]|\(\?[P=!<]"


def judge_exit_code(history: History, wanted: int) -> Verdict:
    exits = [(event, exited.exit_code) for event, exited in ProcessExited.each(history) if exited.name == "main"]
    if not exits:
        return Verdict.unknown("the team's command (`run`) never exited")
    event, actual = exits[-1]
    if actual == wanted or user_left(history):  # Then it was stopped, and never chose a code.
        return Verdict.passed()
    message = f"the team exited with {actual}, not {wanted}"
    message += _last_words(history.output("main", "stderr"))
    return Verdict.failed(message, event).detailed(expected=wanted, actual=actual)


def _last_words(stderr: str) -> str:
    """The end of a sentence. The last line of an exception group is only a row of dashes."""
    from scrimmage.history.tracebacks import tracebacks_in  # Only a run that fails needs its patterns.

    last_line = plain(stderr[-SHOWN_CHARACTERS:]).strip().rpartition("\n")[2]
    for traceback in tracebacks_in(stderr):
        if traceback.ends_text and traceback.summary != last_line:
            return f"; a traceback in stderr says: {traceback.summary[:SHOWN_CHARACTERS]}"
    return f"; stderr ends: {last_line}" if last_line else ""


def judge_output(history: History, process: str, streams: Sequence[str], matcher: TextMatcher) -> Verdict:
    subject = streams[0] if len(streams) == 1 else f"the output of {process}"
    if not any(started.name == process for started in ProcessStarted.all(history)):
        name = "`run`" if process == "main" else process
        return Verdict.unknown(f"{name} never started, so it printed nothing")
    text = "".join(history.output(process, stream) for stream in streams)
    cuts = [cut for cut in ObservedTruncated.all(history) if cut.name == process and cut.stream in streams]
    # A sound program often leaves stderr empty. Only one that printed nothing at all may never have got going.
    may_be_empty = list(streams) == ["stderr"] and is_blank(text) and not is_blank(history.output(process, "stdout"))
    verdict = judge_text(subject, text, matcher, whole=not cuts, may_be_empty=may_be_empty)
    if verdict.outcome == "fail" and any(
        one.terminal and not one.tty for one in ProcessStarted.all(history) if one.name == process
    ):
        hint = f"{process} wrote to a terminal, and may print otherwise with `terminals: pipes`"
        return replace(verdict, message=f"{verdict.message} ({hint})")
    return verdict


def judge_text(subject: str, text: str, matcher: TextMatcher, whole: bool, may_be_empty: bool = False) -> Verdict:
    """Of a text that is not `whole`, only what was found in it is certain."""
    if matcher == TextMatcher():
        return Verdict.unknown(f"{subject} has a matcher with no condition; write one, such as contains or empty")
    if matcher == TextMatcher(contains=[""]):  # Every text contains "", so nobody can have meant that.
        matcher = TextMatcher(empty=True)
    why = printed_mismatch(matcher, text)
    if not whole:
        found_forbidden = printed_mismatch(TextMatcher(not_contains=matcher.not_contains), text)
        if not found_forbidden and (why or matcher.not_contains or matcher.exact is not None):
            return Verdict.unknown(f"{subject} is too long to keep, and its start does not settle the matter")
        why = found_forbidden
    if why is not None:
        return Verdict.failed(f"{subject} {why}").detailed(expected=dump(matcher), actual=text[-SHOWN_CHARACTERS:])
    if not may_be_empty and _passes_by_silence(text, matcher):
        message = f"{subject} is empty, so not_contains could not fail; say `empty: true` if that is meant"
        return Verdict.passed(message).detailed(of_this_run=True)
    return Verdict.passed(next(_doubts(subject, text, matcher), ""))


def _passes_by_silence(text: str, matcher: TextMatcher) -> bool:
    expects_nothing = matcher.empty or matcher.exact is not None
    return bool(matcher.not_contains) and not expects_nothing and is_blank(text)


def _doubts(subject: str, text: str, matcher: TextMatcher) -> Iterator[str]:
    """Signs that the text matched only because the matcher is mistaken."""
    for pattern in matcher.regex:
        if re.match(pattern, "") and not re.search(_ANCHOR_OR_GROUP, pattern):
            yield f"/{pattern}/ matches any text, even an empty one"
    if not matcher.not_contains:
        return
    searched = re.sub(_NONE_OF_THEM, "", plain(text))
    for forbidden in matcher.not_contains:
        if held := [part for part in forbidden.split("|") if len(part.strip()) > 2 and part in text]:
            yield f"{subject} contains {quoted(held[0])}; not_contains takes {quoted(forbidden)} letter by letter"
        found = _near_miss(searched, forbidden)
        if found and not any(found in phrase for phrase in matcher.phrases):
            yield f"{subject} does not contain {quoted(forbidden)}, but it does contain {quoted(found)}"


def _near_miss(text: str, phrase: str) -> str | None:
    # Inside a word, as Error is in ValueError, a short phrase turns up by chance.
    found = re.search(re.escape(phrase), text, re.IGNORECASE)
    if found and len(phrase) > 3:
        return found[0]
    return lookalike_in(text[-_SEARCHED_FOR_SLIPS:], phrase)


def printed_mismatch(matcher: TextMatcher, text: str) -> str | None:
    """The text may match with its colours or without them. What is forbidden must be in neither."""
    if matcher.matches(text):
        return TextMatcher(not_contains=matcher.not_contains).mismatch(plain(text))
    return TextMatcher(not_contains=matcher.not_contains).mismatch(text) or matcher.mismatch(plain(text))
