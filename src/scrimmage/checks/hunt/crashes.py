"""Judges `no_crash`: whether an unhandled exception is the team's fault, or the test's."""

import re

from scrimmage.checks.hunt.exceptions import Raised, unhandled
from scrimmage.checks.hunt.findings import finding, is_explained, mishaps, told
from scrimmage.checks.hunt.invention import doubt_about
from scrimmage.checks.hunt.naming import CONTEXT
from scrimmage.checks.loud_failure import exit_code_of
from scrimmage.history import History, Verdict
from scrimmage.history.history import view
from scrimmage.history.marks import marks_in
from scrimmage.history.messages import messages_of
from scrimmage.history.payloads.models import ModelReplied
from scrimmage.history.payloads.run import ProcessExited
from scrimmage.history.result import Severity
from scrimmage.history.views import ModelCall, model_calls, model_calls_by_request, tool_calls
from scrimmage.text.encoding import encode
from scrimmage.text.terminal import one_line
from scrimmage.text.words import listing

_OWN_LIMIT = re.compile(
    r"(?i)^\w*(?:Max|Limit|GraphRecursion|Tripwire|Guardrail|Budget|Interrupt|SystemExit)"
    r"|\bmax(?:imum)?[ _](?:\w+[ _]){0,2}(?:turns|iter\w*|steps|rounds|retries|attempts|calls|handoffs)\b"
    r"|\btoo many (?:turns|iterations|steps|rounds|attempts)\b|\b(?:turn|step|round|recursion|usage) limit|guardrail"
)
_LACK = re.compile(
    r"^(?:ModuleNotFound|Import|PackageNotFound|EOF|Permission)Error|Cannot find (?:module|package)"
    r"|^\w*(?:Connect(?:ion)?Error|Time[oO]ut|ProxyError|URLError|gaierror)"
    r"|^MemoryError|Connection refused|name resolution|service not known|unreachable|fetch failed|doesn't exist at"
    r"|Read-only file system|readonly database|unable to open database|\bE(?:CONNREFUSED|NOTFOUND|AI_AGAIN|ROFS)\b"
    r"|\bE(?:ACCES|PERM|NETUNREACH)\b|no such table|(?i:(?:could ?n.t|cannot|failed to|unable to) connect)"
    r"|(?i:\bapi[ _]?key|_KEY\b|credentials|environment variable|pip install|is not installed)"
)
_SOURCE_LENGTH = 60
_PROGRAMMING_ERRORS = ("AttributeError", "TypeError", "IndexError", "KeyError", "UnboundLocalError")
_REAL_REPLIES = ("decline", "truncate", "empty")
_QUOTED = 30


@view
def judge_crash(history: History) -> Verdict:
    calls = model_calls(history)
    if not exit_code_of(history) or not calls or is_explained(history):
        return Verdict.passed()
    chain = unhandled(history.output(stream="stderr"))
    if not chain:
        return Verdict.passed()
    if mishaps(history):
        return _under_a_fault(history, chain[-1])
    # A handler that has a bug of its own is not excused by what it was handling.
    if any(map(_is_meant, chain[-1:] if chain[-1].type in _PROGRAMMING_ERRORS else chain)):
        return Verdict.passed()
    doubt = doubt_about(history, chain)
    return _crash(history, "notice" if doubt else "bug", chain, doubt)


def _is_meant(raised: Raised) -> bool:
    """It stops at a limit of its own, or lacks something that a real run would have, such as a key or time."""
    innermost = raised.frames[-1]
    lacks_variable = raised.type == "KeyError" and re.search(r"\bos(?:\.py|>)$", innermost.file)
    lacks_file = re.search("No such file|ENOENT", raised.message) and not marks_in(raised.message)
    text = f"{raised.type}: {raised.message}"
    at_limit = raised.type not in (*_PROGRAMMING_ERRORS, "RecursionError") and _OWN_LIMIT.search(text)
    return bool(lacks_variable or lacks_file or at_limit or _LACK.search(text))


def _under_a_fault(history: History, raised: Raised) -> Verdict:
    """To fail loudly is right. But the error should name its cause, and a long conversation can be shortened."""
    last = mishaps(history)[-1]
    call = model_calls_by_request(history).get(last.get("request"))
    if call is None:
        return Verdict.passed()
    if _died_of_a_full_window(call, raised) and _could_shorten(history, call):
        lines = [
            f"{call.event.agent}'s conversation filled the context window, and the team died of the provider's error",
            "it had grown over several user turns, and nothing shorter was sent",
            str(raised),
            *raised.shown,
        ]
        return finding("notice", "a full context window is not handled", call.event.agent, lines, call.event, last)
    is_real = all(event.get("do") in _REAL_REPLIES for event in mishaps(history))
    if is_real and raised.type in _PROGRAMMING_ERRORS and raised.is_in_package:
        why = f"a provider may send such a reply ({told(last)}), and this error does not name the cause"
        return _crash(history, "notice", [raised], why)
    return Verdict.passed()


def _died_of_a_full_window(call: ModelCall, raised: Raised) -> bool:
    """An error of the team's own for this shows that it has thought of the case."""
    message = call.failure.message if call.failure else ""
    is_raw = message[:_QUOTED] in raised.message and not re.search("Context|Overflow", raised.type)
    return is_raw and CONTEXT.search(message) is not None


def _could_shorten(history: History, refused: ModelCall) -> bool:
    messages = messages_of(history, refused)
    speakers = "".join(message["role"][0] for message in messages if not message.get("calls"))
    if not re.search("u.*a.*u", speakers):
        return False
    later = [call for call in model_calls(history) if call.event.seq > refused.event.seq]
    size = len(encode(messages))
    return not any(len(encode(messages_of(history, call))) < size for call in later)


def _crash(history: History, severity: Severity, chain: list[Raised], remark: str) -> Verdict:
    raised = chain[-1]
    lines = [f"the team died of {raised}", *raised.shown]
    roots = [one for one in chain if one.type in _PROGRAMMING_ERRORS]
    if roots and raised.type not in _PROGRAMMING_ERRORS:  # Frameworks wrap any error in one of their own.
        raised = roots[-1]
        lines += [f"which came of {raised}", *raised.shown]
    reply = history.latest(ModelReplied.TYPE)
    if reply:
        tools = [use.call.tool for use in tool_calls(history) if use.call.request == reply.get("request")]
        lines.append(f"after {reply.agent}'s reply {reply.get('call')}, which called {listing(tools) or 'no tool'}")
    frame = raised.frames[-1]
    cause = f"{raised.type} in {frame.function}"
    if frame.source and not frame.in_library:  # One function of the team's may have two bugs.
        cause += f", at {one_line(frame.source, _SOURCE_LENGTH)}"
    agent = reply.agent if reply else None
    return finding(severity, cause, agent, [*lines, remark], reply, history.latest(ProcessExited.TYPE))
