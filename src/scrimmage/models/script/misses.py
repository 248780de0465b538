"""Says why a script has no answer, so that the user can see what to write."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.models.script.entries import Entry
from scrimmage.models.script.progress import Progress
from scrimmage.spec import dump
from scrimmage.text.encoding import encode

_SHOWN = 300
_COMPARED = 4000


def explain(call: ModelExchange, entries: list[Entry], live: list[Entry], progress: Progress, keys: list[str]) -> str:
    """`live` are the entries that are not used up, and `keys` are the agents that the script names."""
    if not entries:
        reasons = _no_script(call, keys)
    elif progress.positions and not progress.unanswered:
        reasons = _ran_out(call, progress.positions[0].entry)
    else:
        reasons = _nearest(entries, live, progress.user_text)
    lines = [
        f"nothing in the script answers {call.agent}'s request {call.number}",
        f"the user text: {_quoted(call, progress.user_text)}",
        *reasons,
    ]
    return "\n  ".join(lines)


def _no_script(call: ModelExchange, keys: list[str]) -> Iterator[str]:
    if call.agent == "main":
        yield f"the system prompt, which no agent's match fits: {_quoted(call, call.prompt.system)}"
    others = f", only for {', '.join(keys)}" if keys else ""
    yield f"there is no script for {call.agent}{others}"


def _ran_out(call: ModelExchange, entry: Entry) -> Iterator[str]:
    yield f"the rule {_named(entry)} ran out after step {len(entry.steps)}, and no user text came since"
    last = call.prompt.messages[-1]
    if last.role == "tool":
        yield f"add a step that answers the tool's result: {_quoted(call, last.text)}"


def _nearest(entries: list[Entry], live: list[Entry], text: str) -> Iterator[str]:
    entry = max(entries, key=lambda entry: _closeness(entry, text))
    mismatch = entry.when and entry.when.mismatch(text)
    if mismatch:
        why = f"the text {mismatch}"
    elif entry in live:
        why = "it returned None"
    else:
        why = f"it is used up (times: {entry.rule.times})"
    yield f"the nearest rule: {_named(entry)}, but {why}"


def _closeness(entry: Entry, text: str) -> float:
    """The share of its `when` that the text has in one piece. One that matches beats all others."""
    when = entry.when
    if when is None or when.matches(text):
        return 2
    wanted = " ".join([*when.contains, *when.regex, when.exact or ""]).strip().lower()[:_SHOWN]
    shared = SequenceMatcher(None, wanted, text[-_COMPARED:].lower(), autojunk=False).find_longest_match()
    return shared.size / max(1, len(wanted))


def _named(entry: Entry) -> str:
    if entry.when is None:
        return entry.rule.python or "with no `when`"
    when = dump(entry.when)
    if isinstance(when, list) and len(when) == 1:
        [when] = when
    return f"`when: {encode(when).decode()}`"


def _quoted(call: ModelExchange, text: str) -> str:
    text = call.secrets.redact_text(text)
    if len(text) > _SHOWN:
        text = f"{text[: _SHOWN // 2]} … {text[-_SHOWN // 2 :]}"
    return repr(text)
