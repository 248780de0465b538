"""Answers to the HTTP calls of each tool, by which it returns what it did in the trace."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from http.client import responses
from pathlib import Path

from scrimmage.history.outside import OutsideCall, outside_calls
from scrimmage.history.payloads.outside import HttpReplied, HttpRequested
from scrimmage.history.tool_results import is_error_report, status_in
from scrimmage.history.tracebacks import tracebacks_in
from scrimmage.outside.causes import shared_text
from scrimmage.scenario.outside import HttpAnswer
from scrimmage.search.incident.answers import answer_with, in_common
from scrimmage.search.incident.comparison import counterparts
from scrimmage.search.incident.fields import shape_read_by
from scrimmage.search.incident.recording import Recording, ToolRun
from scrimmage.search.incident.shapes import Heard, Shape, bodies
from scrimmage.text.json_text import data_in

_FIRST_NUMBER = 730_001
_NUMBERS_EACH = 100
_MOST_CALLS = 100
"""A tool call that makes more is going round in circles on what it is given."""
_MADE_UP = HttpAnswer(from_="improvise")
_USUAL_FAILURES = (500, 404, 400, 429)

_Search = Generator[HttpAnswer, Heard, HttpAnswer]
"""Yields each answer to try, is told what came of it, and returns the best."""


class Guess:
    """For one recorded tool call."""

    def __init__(self, recorded: ToolRun, search: _Search) -> None:
        self.recorded = recorded
        self.calls: list[HttpRequested] = []
        self.answer = next(search)
        self.is_settled = False
        self._search = search
        self._readable: HttpAnswer | None = None
        """The first answer on which the tool did not fail."""

    def answering(self, answer: HttpAnswer) -> list[tuple[HttpRequested, HttpAnswer]]:
        """All its calls get the same. But a result that is a whole body is the last one's, as after a login."""
        is_whole = answer == answer_with(data_in(self.recorded.result or ""))
        earlier = self._readable if is_whole and self._readable else answer
        return [*((call, earlier) for call in self.calls[:-1]), *((call, answer) for call in self.calls[-1:])]

    def learn(self, heard: Heard | None) -> None:
        """Without a word from the tool, there is nothing to go by."""
        if heard and not heard.failed:
            self._readable = self._readable or self.answer
        if self.is_settled or heard is None or heard.text == self.recorded.result:
            self.is_settled = True
            return
        try:
            self.answer = self._search.send(heard)
        except StopIteration as end:
            self.is_settled = True
            self.answer = end.value

    def note(self, made: list[OutsideCall]) -> None:
        calls = [call.call for call in made if isinstance(call.call, HttpRequested)]
        if len(calls) > _MOST_CALLS:
            self.is_settled = True
            self.answer = _MADE_UP
            calls = []
        elif [call.host for call in calls] == [call.host for call in self.calls]:
            calls = list(map(in_common, self.calls, calls))
        self.calls = calls


class Guesses:
    def __init__(self, recording: Recording, folder: Path) -> None:
        """`folder` holds the program."""
        self._recording = recording
        self._folder = folder
        self._guesses: dict[ToolRun, Guess] = {}
        self._shapes: dict[str, Shape] = {}
        """The likeliest for each tool."""

    @property
    def answers(self) -> list[tuple[HttpRequested, HttpAnswer]]:
        return [pair for guess, answer in self._given().items() for pair in guess.answering(answer)]

    def learn(self, trial: Recording) -> None:
        """From a run that had `answers`."""
        given = self._given()
        for recorded, made, heard in _tried(self._recording, trial):
            if recorded not in self._guesses:
                self._guesses[recorded] = Guess(recorded, self._search(recorded))
            guess = self._guesses[recorded]
            was_answered = all(call.ending is None or call.ending.answered_by == "scenario" for call in made)
            if was_answered and given.get(guess) is guess.answer:
                guess.learn(heard)
            guess.note(made)

    def _given(self) -> dict[Guess, HttpAnswer]:
        """A recorded failure may end the program, so it waits until the other calls of its tool are settled."""
        given = {guess: guess.answer for guess in self._guesses.values()}
        unsettled = [guess for guess in given if not guess.is_settled]
        sound = {guess.recorded.tool: guess.answer for guess in unsettled if not has_failed(guess.recorded)}
        failures = [guess for guess in unsettled if has_failed(guess.recorded)]
        return given | {guess: sound.get(guess.recorded.tool, guess.answer) for guess in failures}

    def _search(self, recorded: ToolRun) -> _Search:
        if has_failed(recorded):
            return _failures(recorded)
        if recorded.tool not in self._shapes:
            self._shapes[recorded.tool] = shape_read_by(recorded.tool, self._folder)
        return self._bodies(recorded, _FIRST_NUMBER + _NUMBERS_EACH * len(self._guesses))

    def _bodies(self, recorded: ToolRun, first_number: int) -> _Search:
        search = bodies(recorded.result or "", self._shapes[recorded.tool], first_number)
        try:
            answer = answer_with(next(search))
            while (heard := (yield answer)).failed or recorded.result:  # Any result will do for an unknown one.
                answer = answer_with(search.send(heard))
        except StopIteration as end:
            self._shapes[recorded.tool] = end.value.shape or self._shapes[recorded.tool]
            return _MADE_UP if end.value.body is None else answer_with(end.value.body)
        return answer


def has_failed(recorded: ToolRun) -> bool:
    return recorded.failed or any(call.failed for call in recorded.outside[-1:])


def stated_status(recorded: ToolRun) -> int | None:
    """Of a failure: by the span of its last HTTP call, or by what the tool said."""
    ending = recorded.outside[-1].ending if recorded.outside else None
    if isinstance(ending, HttpReplied) and ending.is_failure:
        return ending.status
    return status_in(recorded.result or "")


def _failures(recorded: ToolRun) -> _Search:
    """Where no status is stated, the best is one that the tool fails on and the program lives through."""
    stated = stated_status(recorded)
    statuses = [stated] if stated else _USUAL_FAILURES
    answers = [HttpAnswer(status=status, json={"error": responses.get(status, "")}) for status in statuses]
    survived = []
    for answer in answers:
        heard = yield answer
        if heard.failed and not heard.is_a_crash:
            survived.append(answer)
    return (survived or answers)[0]


def _tried(recording: Recording, trial: Recording) -> Iterator[tuple[ToolRun, list[OutsideCall], Heard | None]]:
    """Each recorded tool call that made HTTP calls in the trial, with those and with what came of it."""
    crash = next(reversed(list(tracebacks_in(trial.history.output("main", "stderr")))), None)
    seen = counterparts(recording, trial)
    for recorded, made in _http_calls(recording, trial, seen).items():
        run = seen.get(recorded)
        heard = _in_the_next_request(recorded, made, trial)
        if run and run.result is not None:
            heard = Heard(run.result, run.failed or _is_an_error(run.result))
        if heard is None and crash:
            heard = Heard(crash.summary, failed=True, is_a_crash=True)
        yield recorded, made, heard


def _http_calls(
    recording: Recording, trial: Recording, seen: dict[ToolRun, ToolRun]
) -> dict[ToolRun, list[OutsideCall]]:
    credited = {call.event.seq: recorded for recorded, run in seen.items() for call in run.outside}
    made: dict[ToolRun, list[OutsideCall]] = defaultdict(list)
    # The gateway does not see a tool that a model calls in code or in text. Its arguments give it away.
    unseen = [recorded for recorded in recording.tools if not recorded.was_asked_for]
    for call in outside_calls(trial.history):
        asked_for = credited.get(call.event.seq)
        shares = {one: shared_text(one.args, call.call.text) for one in filter(None, [asked_for, *unseen])}
        caller = max(shares, key=lambda one: (shares[one], not made[one])) if any(shares.values()) else asked_for
        if caller:
            made[caller].append(call)
    return {one: calls for one, calls in made.items() if any(isinstance(call.call, HttpRequested) for call in calls)}


def _in_the_next_request(recorded: ToolRun, made: list[OutsideCall], trial: Recording) -> Heard | None:
    later = (turn.prompt.messages for turn in trial.turns if turn.asked_at > made[-1].event.seq)
    text = "".join(message.text for message in next(later, [])[-1:])
    if recorded.result and recorded.result in text:
        return Heard(recorded.result, failed=False)
    return Heard(text, _is_an_error(text)) if text else None


def _is_an_error(text: str) -> bool:
    return is_error_report(text) or any(is_error_report(line) for line in text.splitlines())
