"""The verdict of `prompts_unchanged`: a run's prompts, against the file as it was when the run began."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher, unified_diff
from itertools import islice

from scrimmage.checks.prompt_file import Entry, entries_of, parsed
from scrimmage.history import History, Verdict
from scrimmage.history.payloads.watched import ObservedPrompts
from scrimmage.history.restored import as_stored
from scrimmage.history.views import model_calls, run_info
from scrimmage.text.words import listing

_SHOWN_LINES = 30
_SHOWN_WIDTH = 160
_NOTHING = Entry("", ())


def prompts_of(history: History, ignore: Sequence[str]) -> list[Entry]:
    committed = ObservedPrompts.latest(history)
    return entries_of(history, committed.folder if committed else "", ignore)


def judge_prompts(history: History, ignore: Sequence[str]) -> Verdict:
    history = as_stored(history)  # The file is written from that, and so holds no secret.
    committed = ObservedPrompts.latest(history)
    if committed is None:
        return Verdict.unknown("the run was made without this rule, so it does not hold the file; run the test again")
    sent = prompts_of(history, ignore)
    if not sent:
        return Verdict.unknown("no prompt was seen, since no request came through the gateway")
    if committed.update:
        return Verdict.passed()
    if committed.content is None:
        problem = committed.error or "does not exist yet"
        return Verdict.failed(f"{committed.file} {problem}; write it with `scrimmage run --update`, and commit it")
    kept = parsed(history.content(committed.content))
    if set(kept) == set(sent):
        return Verdict.passed()
    agents = sorted({entry.heading.rpartition(": ")[0] for entry in set(kept) ^ set(sent)})
    fix = "if that is meant, rewrite the file with `scrimmage run --update`"
    if run_info(history).mode in ("live", "improvise"):
        fix = "this model's replies vary, and so do the prompts that hold them; use a script or a cassette"
    requests = {call.event.agent: call.event for call in model_calls(history) if call.event.agent in agents}
    message = [f"the prompts of {listing(agents)} differ from {committed.file}", *short_diff(kept, sent), fix]
    return Verdict.failed("\n".join(message), *requests.values())


def short_diff(old: list[Entry], new: list[Entry]) -> list[str]:
    lines = [line for before, after in _changes(old, new) for line in _diff(before, after)]
    if len(lines) > _SHOWN_LINES + 1:
        return [*lines[:_SHOWN_LINES], f"and {len(lines) - _SHOWN_LINES} more lines"]
    return lines


def _changes(old: list[Entry], new: list[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Each new entry with the likest of those that it may have replaced, and then those that are just gone."""
    in_both = set(old) & set(new)
    gone = [entry for entry in old if entry not in in_both]
    for entry in new:
        if entry in in_both:
            continue
        words = " ".join(entry.lines).split()
        rivals = [other for other in gone if other.heading == entry.heading]
        likeness = {
            other: SequenceMatcher(None, words, " ".join(other.lines).split()).quick_ratio() for other in rivals
        }
        before = max(likeness, key=likeness.__getitem__, default=_NOTHING)
        if before in gone:
            gone.remove(before)
        yield before, entry
    yield from ((entry, _NOTHING) for entry in gone)


def _diff(before: Entry, after: Entry) -> Iterator[str]:
    heading = after.heading or before.heading
    if _NOTHING in (before, after):
        yield f"@@ {heading} ({'new' if before is _NOTHING else 'gone'}) @@"
    hunks = list(islice(unified_diff(before.lines, after.lines, n=1, lineterm=""), 2, None))
    changed = [line[1:] for line in hunks if line[0] in "+-"]
    # Of a long line, the part that differs is shown.
    differing = (place for place, column in enumerate(zip(*changed, strict=False)) if len(set(column)) > 1)
    start = max(0, next(differing, 0) - _SHOWN_WIDTH // 2)
    for line in hunks:
        if not line.startswith("@@"):
            yield _shortened(line, start if line[0] in "+-" else 0)
        elif _NOTHING not in (before, after):
            yield f"@@ {heading} @@"


def _shortened(line: str, start: int) -> str:
    if start and len(line) > _SHOWN_WIDTH:
        line = f"{line[0]}  …{line[start:]}"
    return line if len(line) <= _SHOWN_WIDTH else f"{line[:_SHOWN_WIDTH]}…"
