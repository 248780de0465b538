"""What a person sees while a suite runs, and when it ends."""

import os
import re
import shlex
import time
from collections.abc import Iterator
from typing import TextIO

from msgspec.structs import replace

from scrimmage.history import Status
from scrimmage.report.findings import tally
from scrimmage.report.style import STATUS_COLOURS, Style, elapsed, is_terminal
from scrimmage.report.summary import GateReport, Summary, TestReport
from scrimmage.text.terminal import one_line
from scrimmage.text.words import counted

_WORDS: dict[Status, str] = {
    "PASS": "passed",
    "FAIL": "failed",
    "TIMEOUT": "timed out",
    "ERROR": "in error",
    "SKIP": "skipped",
}
_MODES = {
    "script": "scripted models",
    "live": "live models",
    "record": "live models, recorded",
    "replay": "recorded models",
    "improvise": "improvised models",
    "direct": "the agents' own models",
}
_GATE_COLOURS = {"pass": "green", "warn": "yellow", "fail": "red"}
_REDRAW_SECONDS = 0.1


class Console:
    """With no stream it shows nothing."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self.style = Style.of(stream) if stream else Style()
        self.live = stream is not None and is_terminal(stream)
        """Whether `status` shows anything."""
        self._drawn: float | None = None

    def line(self, text: str = "") -> None:
        """Prints text that has been through `style`."""
        if os.environ.get("GITHUB_ACTIONS"):  # Its runner would obey these in a team's text.
            text = re.sub(r"^\s*:(?=:)|##(?=\[)", r"\g<0>\\", text)
        self._write(f"{text}\n")
        self._drawn = None

    def detail(self, text: str) -> None:
        """A line that belongs to the test above it."""
        self.line(f"        {text}")

    def status(self, text: str) -> None:
        """Shows what is going on, on a terminal only, until the next line replaces it."""
        now = time.monotonic()
        if self.live and (self._drawn is None or now - self._drawn >= _REDRAW_SECONDS):
            # Wrapping is off meanwhile: wide characters could spill onto a second row, which would never be erased.
            self._write(f"\x1b[?7l{self.style(one_line(text, self.style.width - 1), 'dim')}\x1b[?7h")
            self._drawn = now

    def test(self, test: TestReport) -> None:
        """One line for a test that has ended, and its warnings."""
        if not self._stream:
            return
        style = self.style
        label = style(f"{test.label:<7}", STATUS_COLOURS[test.label], "bold")
        self.line(f"{label} {one_line(test.name)}  {style(one_line(', '.join(_notes(test))), 'dim')}")
        if test.status == "PASS" and test.unexercised:
            self.detail(style(one_line(test.unexercised, 400), "dim"))
        told = {failure.message for failure in test.failures}
        for warning in test.warnings:
            if warning not in told:
                self.detail(f"{style('warning:', 'yellow')} {one_line(warning, 400)}")

    def failure(self, test: TestReport) -> None:
        """The whole story of a test that did not pass."""
        if not self._stream:
            return
        from scrimmage.report.failures import explain

        style = self.style
        title = f"{style(test.status, STATUS_COLOURS[test.status], 'bold')} {style(one_line(test.name), 'bold')}"
        if test.file:
            title += style(f"  {one_line(test.file)}:{test.line}", "dim")
        self.line()
        self.line(title)
        for line in explain(test, Style(style.colour, style.width - 2)):
            self.line(f"  {line}")

    def gate(self, gate: GateReport) -> None:
        outcome = self.style(f"gate {gate.outcome}", _GATE_COLOURS[gate.outcome])
        self.line(f"{outcome}  {one_line(gate.gate)}: {one_line(gate.message)}")

    def summary(self, summary: Summary) -> None:
        """Every failure, the gates, and the totals."""
        for finding in summary.findings or ():
            self.line()
            for line in finding.lines(self.style):
                self.line(line)
        for test in summary.tests:
            if test.hunted:  # Its bugs have been told.
                test = replace(test, failures=[failure for failure in test.failures if not failure.severity])
            if test.failed and (test.failures or not test.hunted):
                self.failure(test)
        self.line()
        for gate in summary.gates:
            self.gate(gate)
        self.line(totals(summary, self.style))
        if summary.dir:
            runs = counted(sum(len(test.runs) for test in summary.tests), "run")
            self.line(self.style(f"{runs} stored in {shlex.quote(summary.dir)}", "dim"))
            if summary.exploration:
                command = shlex.join(["scrimmage", "report", summary.dir, "--open"])
                self.line(f"{self.style('see it in a browser:', 'dim')} {self.style(command)}")

    def _write(self, text: str) -> None:
        if self._stream:
            self._stream.write(text if self._drawn is None else f"\r\x1b[K{text}")
            self._stream.flush()


def _notes(test: TestReport) -> Iterator[str]:
    yield test.skip_reason or elapsed(test.duration_ms)
    if test.flaky:
        yield f"passed on attempt {test.attempts}"
    finals = test.final_runs
    if len(finals) > 1:
        yield f"{sum(run.status == 'PASS' for run in finals)} of {len(finals)} runs passed"
    broken = [name for name, outcome in test.checks.items() if outcome == "fail"]
    if broken and test.status == "PASS":
        yield f"broke {', '.join(broken)} as expected"


def totals(summary: Summary, style: Style) -> str:
    """Such as `2 passed, 1 failed in 1.9s, with scripted models`."""
    counts = summary.counts
    parts = [style(f"{counts[s]} {word}", STATUS_COLOURS[s], "bold") for s, word in _WORDS.items() if counts[s]]
    if flaky := sum(test.flaky for test in summary.tests):
        parts[0] += style(f" ({flaky} flaky)", "yellow")
    modes = dict.fromkeys(_MODES.get(test.mode, test.mode) for test in summary.tests if test.runs)
    text = f"{', '.join(parts) or 'no tests'} in {elapsed(summary.duration_ms)}"
    if modes:
        text += style(f", with {' and '.join(modes)}")
    if isinstance(summary.findings, list):
        text += f": {tally(summary.findings)}"
    if summary.shard:
        text += f" (shard {summary.shard[0]} of {summary.shard[1]})"
    if summary.gates and summary.passed:
        text += f": {style('the suite passes its gates', 'green', 'bold')}"
    elif summary.gates:
        text += f": {style('the suite fails', 'red', 'bold')}"
    return text
