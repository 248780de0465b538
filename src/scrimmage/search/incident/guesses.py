"""Answers to the HTTP calls of each tool, by which it returns what it did in the trace."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from scrimmage.history.outside import OutsideCall, outside_calls
from scrimmage.history.payloads.outside import HttpReplied, HttpRequested
from scrimmage.history.tool_results import is_error_report, status_in
from scrimmage.history.tracebacks import tracebacks_in
from scrimmage.outside.causes import shared_text
from scrimmage.scenario.outside import HttpAnswer
from scrimmage.search.incident.answers import answer_with
from scrimmage.search.incident.comparison import counterparts
from scrimmage.search.incident.fields import shape_read_by
from scrimmage.search.incident.recording import Recording, ToolRun
from scrimmage.search.incident.shapes import Finding, Heard, Shape, bodies

_FIRST_NUMBER = 730_001
_NUMBERS_EACH = 100
_MADE_UP = HttpAnswer(from_="improvise")
_SOME_FAILURE = 500


class Guess:
    """For one recorded tool call. All its HTTP calls get the same answer."""

    def __init__(self, recorded: ToolRun, first_number: int, shapes: dict[str, Shape]) -> None:
        """`shapes` has the likeliest for each tool, and gets the one that is found."""
        self.recorded = recorded
        self.calls: list[HttpRequested] = []
        self._shapes = shapes
        self._search: Generator[Any, Heard, Finding] | None = None
        if status := _error_status(recorded):
            self.answer = HttpAnswer(status=status)
        else:
            self._search = bodies(recorded.result or "", shapes[recorded.tool], first_number)
            self.answer = answer_with(next(self._search))

    @property
    def is_settled(self) -> bool:
        return self._search is None

    def learn(self, heard: Heard | None) -> None:
        """Without a word from the tool, there is nothing to go by."""
        if self._search is None:
            return
        # Any result will do for one that is not known.
        if heard is None or (not heard.failed and self.recorded.result in (heard.text, None, "")):
            self._search = None
            return
        try:
            self.answer = answer_with(self._search.send(heard))
        except StopIteration as end:
            self._search = None
            self.answer = _MADE_UP if end.value.body is None else answer_with(end.value.body)
            self._shapes[self.recorded.tool] = end.value.shape or self._shapes[self.recorded.tool]


class Guesses:
    def __init__(self, recording: Recording, folder: Path) -> None:
        """`folder` holds the program."""
        self._recording = recording
        self._folder = folder
        self._guesses: dict[ToolRun, Guess] = {}
        self._shapes: dict[str, Shape] = {}

    @property
    def answers(self) -> list[tuple[HttpRequested, HttpAnswer]]:
        """A recorded failure may end the program, so it waits until the other calls of its tool are settled."""
        guesses = self._guesses.values()
        tried = {guess.recorded.tool: guess.answer for guess in guesses if not guess.is_settled}
        answers = []
        for guess in guesses:
            answer = tried.get(guess.recorded.tool, guess.answer) if guess.recorded.failed else guess.answer
            answers += [(call, answer) for call in guess.calls]
        return answers

    def learn(self, trial: Recording) -> None:
        """From a run that had `answers`."""
        for recorded, made, heard in _tried(self._recording, trial):
            if recorded not in self._guesses:
                self._guesses[recorded] = self._first_guess(recorded)
            elif all(call.ending is None or call.ending.answered_by == "scenario" for call in made):
                self._guesses[recorded].learn(heard)
            self._guesses[recorded].calls = [call.call for call in made if isinstance(call.call, HttpRequested)]

    def _first_guess(self, recorded: ToolRun) -> Guess:
        if recorded.tool not in self._shapes:
            self._shapes[recorded.tool] = shape_read_by(recorded.tool, self._folder)
        return Guess(recorded, _FIRST_NUMBER + _NUMBERS_EACH * len(self._guesses), self._shapes)


def _tried(recording: Recording, trial: Recording) -> Iterator[tuple[ToolRun, list[OutsideCall], Heard | None]]:
    """Each recorded tool call that made HTTP calls in the trial, with those and with what came of it."""
    crash = next(reversed(list(tracebacks_in(trial.history.output("main", "stderr")))), None)
    seen = counterparts(recording, trial)
    for recorded, made in _http_calls(recording, trial, seen).items():
        run = seen.get(recorded)
        heard = None
        if run is None:
            heard = _in_the_next_request(recorded, made, trial)
        elif run.result is not None:
            heard = Heard(run.result, run.failed or _is_an_error(run.result))
        if heard is None and crash:
            heard = Heard(crash.summary, failed=True)
        yield recorded, made, heard


def _http_calls(
    recording: Recording, trial: Recording, seen: dict[ToolRun, ToolRun]
) -> dict[ToolRun, list[OutsideCall]]:
    made = defaultdict(list, {recorded: run.outside for recorded, run in seen.items()})
    # The gateway does not see a tool that a model calls in code or in text. Its arguments give it away.
    unseen = [recorded for recorded in recording.tools if not recorded.was_asked_for]
    for call in outside_calls(trial.history):
        shares = {one: shared_text(one.args, call.call.text) for one in unseen if call.call.cause is None}
        if any(shares.values()):
            made[max(shares, key=lambda one: (shares[one], not made[one]))].append(call)
    return {one: calls for one, calls in made.items() if any(isinstance(call.call, HttpRequested) for call in calls)}


def _in_the_next_request(recorded: ToolRun, made: list[OutsideCall], trial: Recording) -> Heard | None:
    later = (turn.prompt.messages for turn in trial.turns if turn.asked_at > made[-1].event.seq)
    text = "".join(message.text for message in next(later, [])[-1:])
    if recorded.result and recorded.result in text:
        return Heard(recorded.result, failed=False)
    return Heard(text, _is_an_error(text)) if text else None


def _is_an_error(text: str) -> bool:
    return is_error_report(text) or any(is_error_report(line) for line in text.splitlines())


def _error_status(recorded: ToolRun) -> int | None:
    """By the span of its last HTTP call, or by what it said."""
    ending = recorded.outside[-1].ending if recorded.outside else None
    if isinstance(ending, HttpReplied) and ending.is_failure:
        return ending.status
    if not recorded.failed:
        return None
    return status_in(recorded.result or "") or _SOME_FAILURE
