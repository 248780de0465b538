"""Says why a script has no answer, so that the user can see what to write."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history import TextMatcher
from scrimmage.models.script.entries import Entry
from scrimmage.models.script.progress import Progress

_SHOWN = 300
_COMPARED = 4000


def explain(call: ModelExchange, entries: list[Entry], live: list[Entry], progress: Progress, keys: list[str]) -> str:
    """`live` are the entries that are not used up, and `keys` are the agents that the script names."""
    if not entries:
        reasons = _no_script(call, keys)
    elif progress.positions and not progress.unanswered:
        reasons = _ran_out(call, progress.positions[0].entry)
    else:
        reasons = _nearest(call, entries, live, progress)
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
    yield f"the entry {_named(entry)} ran out after reply {len(entry.steps)}, and no user text came since"
    last = call.prompt.messages[-1]
    if last.role == "tool":
        yield f"add a reply that answers the tool's result: {_quoted(call, last.text)}"


def _nearest(call: ModelExchange, entries: list[Entry], live: list[Entry], progress: Progress) -> Iterator[str]:
    entry = max(entries, key=lambda entry: _closeness(call, entry, progress))
    if entry.first and progress.opening != progress.user_text:
        yield f"the first user text: {_quoted(call, progress.opening)}"
    why = next(_mismatches(call, entry, progress), None) or _why_silent(entry, live)
    yield f"the nearest entry: {_named(entry)}, but {why}"


def _mismatches(call: ModelExchange, entry: Entry, progress: Progress) -> Iterator[str]:
    """One for each of its conditions that the request does not meet."""
    reasons = {
        "the text": entry.latest and entry.latest.mismatch(progress.user_text),
        "the first user text": entry.first and entry.first.mismatch(progress.opening),
        "the request": entry.tools_mismatch(call.prompt),
        "what it `sees`": entry.rule.sees and entry.rule.sees.mismatch(call.prompt.whole_text),
    }
    return (f"{subject} {reason}" for subject, reason in reasons.items() if reason)


def _why_silent(entry: Entry, live: list[Entry]) -> str:
    if entry.order:
        return f"it answers in order, and ran out after reply {len(entry.steps)}; add a reply, or an entry after it"
    return "it returned None" if entry in live else f"it is used up (times: {entry.rule.times})"


def _closeness(call: ModelExchange, entry: Entry, progress: Progress) -> tuple[int, float]:
    """First by how few of its conditions fail, then by how nearly the user texts fit."""
    failing = len(list(_mismatches(call, entry, progress)))
    return -failing, min(_share(entry.latest, progress.user_text), _share(entry.first, progress.opening))


def _share(matcher: TextMatcher | None, text: str) -> float:
    """How much of what is wanted the text has in one piece."""
    if matcher is None or matcher.matches(text):
        return 1
    wanted = " ".join([*matcher.contains, *matcher.regex, matcher.exact or ""]).strip().lower()[:_SHOWN]
    shared = SequenceMatcher(None, wanted, text[-_COMPARED:].lower(), autojunk=False).find_longest_match()
    return shared.size / max(1, len(wanted))


def _named(entry: Entry) -> str:
    if entry.rule.when is None or entry.is_fallback:
        return entry.rule.python or "with no `when`"
    return str(entry.rule.when)


def _quoted(call: ModelExchange, text: str) -> str:
    text = call.secrets.redact_text(text)
    if len(text) > _SHOWN:
        text = f"{text[: _SHOWN // 2]} … {text[-_SHOWN // 2 :]}"
    return repr(text)
