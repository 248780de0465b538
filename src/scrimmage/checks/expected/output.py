"""How a process ended, and what it printed."""

from collections.abc import Sequence

from scrimmage.history import History, TextMatcher, Verdict
from scrimmage.history.tracebacks import tracebacks_in
from scrimmage.spec import dump, plain

SHOWN_CHARACTERS = 2000


def judge_exit_code(history: History, wanted: int) -> Verdict:
    exits = [event for event in history.of("process.exited") if event.data["name"] == "main"]
    if not exits:
        return Verdict.unknown("the team's command (`run`) never exited")
    actual = exits[-1].data["exit_code"]
    if actual == wanted:
        return Verdict.passed()
    message = f"the team exited with {actual}, not {wanted}"
    message += _last_words(history.output("main", "stderr"))
    return Verdict.failed(message, exits[-1]).detailed(expected=wanted, actual=actual)


def _last_words(stderr: str) -> str:
    """The end of a sentence. The last line of an exception group is only a row of dashes."""
    last_line = plain(stderr[-SHOWN_CHARACTERS:]).strip().rpartition("\n")[2]
    for traceback in tracebacks_in(stderr):
        if traceback.ends_text and traceback.summary != last_line:
            return f"; a traceback in stderr says: {traceback.summary[:SHOWN_CHARACTERS]}"
    return f"; stderr ends: {last_line}" if last_line else ""


def judge_output(history: History, process: str, streams: Sequence[str], matcher: TextMatcher) -> Verdict:
    subject = streams[0] if len(streams) == 1 else f"the output of {process}"
    if not any(event.data["name"] == process for event in history.of("process.started")):
        return Verdict.unknown(f"{'`run`' if process == 'main' else process} never started, so it printed nothing")
    text = "".join(history.output(process, stream) for stream in streams)
    cuts = [e for e in history.of("observed.truncated") if e.data["name"] == process and e.data["stream"] in streams]
    return judge_text(subject, text, matcher, whole=not cuts)


def judge_text(subject: str, text: str, matcher: TextMatcher, whole: bool) -> Verdict:
    """Of a text that is not `whole`, only what was found in it is certain."""
    why = printed_mismatch(matcher, text)
    if not whole:
        found_forbidden = printed_mismatch(TextMatcher(not_contains=matcher.not_contains), text)
        if not found_forbidden and (why or matcher.not_contains or matcher.exact is not None):
            return Verdict.unknown(f"{subject} is too long to keep, and its start does not settle the matter")
        why = found_forbidden
    if why is None:
        return Verdict.passed()
    return Verdict.failed(f"{subject} {why}").detailed(expected=dump(matcher), actual=text[-SHOWN_CHARACTERS:])


def printed_mismatch(matcher: TextMatcher, text: str) -> str | None:
    """The text may match with its colours or without them. What is forbidden must be in neither."""
    if matcher.matches(text):
        return TextMatcher(not_contains=matcher.not_contains).mismatch(plain(text))
    return TextMatcher(not_contains=matcher.not_contains).mismatch(text) or matcher.mismatch(plain(text))
