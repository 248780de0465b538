"""Chooses among the answers that a scenario gives an address or a tool."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import UNSET

from scrimmage.history import Log
from scrimmage.history.evidence import answer_keys
from scrimmage.history.matching import fits
from scrimmage.models.script.functions import spec_from
from scrimmage.models.script.templates import Templates
from scrimmage.scenario.answers import Answer, When
from scrimmage.spec.python import load_function, load_module

A = TypeVar("A", bound=Answer)


class Question(NamedTuple):
    """A call, as answers see it."""

    argument: Any
    """What a Python function is given."""
    text: Callable[[], str]
    field: Callable[[str], Any]
    """Its query, headers, body or args."""


class Chosen(NamedTuple, Generic[A]):
    answer: A
    variables: Mapping[str, str]
    """What `${name}` may stand for in it."""


class Stubs:
    def __init__(self, log: Log, folder: Path, variables: Mapping[str, str]) -> None:
        self._log = log
        self._variables = variables
        self._given: Counter[tuple[str, int]] = Counter()
        # A function may keep state, such as a ledger, and each run must start from none.
        self._load = partial(load_function, folder=folder, load=cache(load_module))
        self.templates = Templates(folder, variables)

    def choose(self, owner: str, answers: Sequence[A], question: Question, text_key: str) -> Chosen[A] | None:
        """Raises `Unanswerable`. Plain text that a function returns goes under `text_key`."""
        for place, answer in self._fitting(owner, answers, question):
            chosen = self._made(answer, question, text_key)
            if chosen:
                if not self._given[owner, place]:
                    self._log.used.add(answer_keys(owner, answers)[place])
                self._given[owner, place] += 1
                return chosen
        return None

    def _fitting(self, owner: str, answers: Sequence[A], question: Question) -> Iterator[tuple[int, A]]:
        for place, answer in enumerate(answers):
            is_left = self._given[owner, place] < _most_times(answer, answers[place + 1 :])
            if is_left and (answer.when is None or _fits(answer.when, question)):
                yield place, answer

    def _made(self, answer: A, question: Question, text_key: str) -> Chosen[A] | None:
        if name := answer.python:
            made = spec_from(name, lambda: self._load(name)(question.argument), type(answer), text_key, "an answer")
            return Chosen(made, {}) if made else None
        if answer.when and answer.when.regex:
            return Chosen(answer, {**self._variables, **answer.when.groups(question.text(), self._log.secrets)})
        return Chosen(answer, self._variables)


def _most_times(answer: Answer, later: Sequence[Answer]) -> float:
    if answer.times:
        return answer.times
    in_a_sequence = not answer.python and any(other.when == answer.when for other in later)
    return 1 if in_a_sequence else math.inf


def _fits(when: When, question: Question) -> bool:
    headers = {name.lower(): value for name, value in when.headers.items()}
    wanted = {"query": when.query, "headers": headers, "body": when.body, "args": when.args}
    given = {name: value for name, value in wanted.items() if value not in ({}, UNSET)}
    return when.matches(question.text()) and all(fits(name, given[name], question.field(name)) for name in given)
