"""A scenario's `expected`, and its verdicts."""

from collections.abc import Iterator
from typing import Annotated

from scrimmage.history import History, TextMatcher, Verdict
from scrimmage.spec import Spec, dump
from scrimmage.spec.values import declared

EXPECTATIONS = ("exit_code", "stdout", "stderr")
"""The names under which expectations are reported."""


class Expected(Spec, frozen=True):
    """What must be true when the run ends."""

    exit_code: int | None = None
    """Of `run`; 0 unless said."""
    stdout: TextMatcher | None = None
    stderr: TextMatcher | None = None
    violates: list[Annotated[str, declared("check")]] = []
    """The test passes only if exactly these checks fail."""


def judge_expected(history: History, expected: Expected) -> Iterator[tuple[str, Verdict]]:
    if expected.exit_code is not None:
        yield "exit_code", _exit_code(history, expected.exit_code)
    for stream, matcher in (("stdout", expected.stdout), ("stderr", expected.stderr)):
        if matcher is not None:
            text = history.output("main", stream)
            why = matcher.mismatch(text)
            failed = Verdict.failed(f"{stream} {why}").detailed(expected=dump(matcher), actual=text[-2000:])
            yield stream, failed if why else Verdict.passed()


def _exit_code(history: History, wanted: int) -> Verdict:
    for exited in history.of("process.exited"):
        if exited.data["name"] == "main":
            actual = exited.data["exit_code"]
            if actual == wanted:
                return Verdict.passed()
            message = f"the team exited with {actual}, not {wanted}"
            return Verdict.failed(message, exited).detailed(expected=wanted, actual=actual)
    return Verdict.unknown("the team's command never exited")
