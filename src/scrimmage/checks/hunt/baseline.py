"""What a run did with no fault and in order of arrival, as far as a check compares another run with it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import Self

from msgspec import Struct, convert

from scrimmage.checks.hunt.findings import is_explained
from scrimmage.checks.hunt.naming import may_name_a_fault
from scrimmage.checks.loud_failure import exit_code_of
from scrimmage.history import History
from scrimmage.history.flow.graph import Flow, Talk, flow
from scrimmage.history.history import view
from scrimmage.history.marks import unmarked
from scrimmage.history.messages import messages_of, system_of
from scrimmage.history.payloads.run import RunFinished
from scrimmage.history.payloads.watched import ObservedBaseline
from scrimmage.history.views import model_calls
from scrimmage.history.writes import outside_writes, substance_of, written_files
from scrimmage.text import volatile
from scrimmage.text.terminal import plain

_INCIDENTAL = volatile.any_of(
    volatile.UUID,
    volatile.MEMORY_ADDRESS,
    volatile.FOLDER,
    volatile.ISO_DATE,
    volatile.SLASHED_DATE,
    volatile.SPELT_DATE,
    volatile.TIME_OF_DAY,
    r"\b(?:call|toolu|tooluse|msg|resp|fc|rs|chatcmpl|run|req)[_-]\w*\d\w*",
    volatile.hex_id(6),
    volatile.DECIMAL,
    volatile.LONG_NUMBER,
    r"\b\d+ ?(?:ms|s|sec|seconds?|tokens)\b|\b(?:pid|port|id|\w*tokens|duration\w*|elapsed\w*)\W{1,4}\d+",
    r"\b\d\d?:\d\d\b",
    ignore_case=True,
)
_MOST_LINES = 2000
_RESULT_LENGTH = 500


class Baseline(Struct, frozen=True):
    missing: str = ""
    """Why there is none. All else is then empty."""
    completed: bool = False
    """It came to its own end, and no request of it was refused."""
    exit_code: int | None = None
    flow: Flow = Flow()
    order: list[int] = []
    """The talk of each reply."""
    stdout: list[str] = []
    files: dict[str, list[str]] = {}
    results: dict[int, list[str]] = {}
    """What each talk was told by its tools."""
    writes: dict[str, int] = {}
    """How often each outside write was made."""
    remarks: frozenset[str] = frozenset()
    """The lines that seem to name a fault, although there was none."""

    @classmethod
    def of(cls, history: History) -> Self:
        finished = RunFinished.latest(history)
        traced = flow(history)
        calls = model_calls(history)
        answers = sorted((call.answer.seq, number) for number, call in enumerate(calls) if call.answer)
        return cls(
            completed=finished is not None and finished.reason == "completed" and not is_explained(history),
            exit_code=exit_code_of(history),
            flow=traced,
            order=[traced.talk_of(number) for _, number in answers],
            stdout=_lines(history.output()),
            files={gist(path): _lines(text) for path, text in sorted(written_files(history).items())},
            results=_results(history),
            writes=dict(Counter(substance_of(history, write) for write in outside_writes(history))),
            remarks=frozenset(gist(line) for line in lines_told(history) if may_name_a_fault(line)),
        )

    def counterparts(self, other: Flow) -> dict[int, int]:
        """For each talk of another run, the same one here. What came before may have changed how it opens."""
        found: dict[int, int] = {}
        keys: list[Callable[[Talk], Hashable]] = [lambda talk: talk, lambda talk: (talk.role, talk.unmarked)]
        for key in [*keys, lambda talk: talk.role]:
            ours = _unique(self.flow.talks, key, set(found.values()))
            theirs = _unique(other.talks, key, set(found))
            found |= {theirs[name]: ours[name] for name in ours.keys() & theirs.keys()}
        return found


@view
def baseline_of(history: History) -> Baseline:
    """The one that the run recorded."""
    recorded = ObservedBaseline.latest(history)
    stored = recorded and history.content(recorded.content)
    if not stored:
        return Baseline("the run has no baseline, since its scenario named no rule that needs one; run it again")
    return convert(stored, Baseline, str_keys=True)


def gist(line: str) -> str:
    """Its words and numbers, without ids, times and marks."""
    return " ".join(re.findall(r"\w+", unmarked(_INCIDENTAL.sub(" ", line))))


def lines_printed(history: History) -> set[str]:
    return {line for stream in ("stdout", "stderr") for line in plain(history.output(stream=stream)).splitlines()}


def lines_told(history: History, after: int = 0) -> set[str]:
    """All that the team printed, and what it sent to a model after the event with this `seq`."""
    texts = lines_printed(history)
    for call in model_calls(history):
        if call.event.seq > after:
            texts.add(system_of(history, call))
            texts.update(message.get("text", "") for message in messages_of(history, call))
    return {line for text in texts for line in text.splitlines()}


def _lines(text: str) -> list[str]:
    return sorted(filter(None, map(gist, plain(text).splitlines())))[:_MOST_LINES]


def _results(history: History) -> dict[int, list[str]]:
    results: dict[int, set[str]] = defaultdict(set)
    for number, call in enumerate(model_calls(history)):
        texts = [message.get("text", "") for message in messages_of(history, call) if message["role"] == "tool"]
        results[flow(history).talk_of(number)].update(text[:_RESULT_LENGTH] for text in texts)
    return {talk: sorted(texts) for talk, texts in results.items() if texts}


def _unique(talks: list[Talk], key: Callable[[Talk], Hashable], taken: set[int]) -> dict[Hashable, int]:
    left = {number: key(talk) for number, talk in enumerate(talks) if number not in taken}
    counts = Counter(left.values())
    return {name: number for number, name in left.items() if counts[name] == 1}
