"""Annotations and a job summary for GitHub Actions."""

import os
from collections.abc import Iterator
from html import escape
from typing import TextIO

from scrimmage.report.console import totals
from scrimmage.report.failures import explain
from scrimmage.report.style import Style, elapsed
from scrimmage.report.summary import Summary, TestReport
from scrimmage.text.terminal import one_line, printable

_GATE_LEVELS = {"fail": "error", "warn": "warning"}
_MAX_SUMMARY_BYTES = 900_000
"""GitHub drops a step's summary whole once it passes 1 MiB."""


def publish(summary: Summary, stream: TextIO) -> None:
    for line in annotations(summary):
        print(line, file=stream)
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(file, "a", encoding="utf-8") as page:
                page.write(job_summary(summary))
        except OSError as error:  # As in a container that was given the variable and not the file.
            print(_command("warning", f"cannot write the job summary: {error.strerror}"), file=stream)


def annotations(summary: Summary) -> Iterator[str]:
    for test in summary.tests:
        place = {"file": _in_repository(test.file), "line": str(test.line)} if test.file else {}
        if test.failed:
            yield _command("error", "\n".join(explain(test, Style())), **place, title=f"{test.status} {test.name}")
        elif test.flaky:
            yield _command("warning", f"passed only on attempt {test.attempts}", **place, title=f"FLAKY {test.name}")
    for gate in summary.gates:
        if gate.outcome in _GATE_LEVELS:
            yield _command(_GATE_LEVELS[gate.outcome], gate.message, title=f"gate {gate.gate}")


def job_summary(summary: Summary) -> str:
    """Markdown. Whatever a user or a team wrote stands inside HTML blocks, where no Markdown is read."""
    outcome = "passed" if summary.passed else "failed"
    page = f"### Scrimmage {outcome}\n\n<p>{_html(totals(summary, Style()))}</p>\n\n"
    if summary.gates:
        page += _table(["Gate", "Outcome", ""], [[g.gate, g.outcome, g.message] for g in summary.gates])
    sections = [_details(test) for test in summary.tests if test.failed]
    rows = [[test.name, test.label, test.skip_reason or elapsed(test.duration_ms)] for test in summary.tests]
    sections.append(f"<details><summary>All tests</summary>\n{_table(['Test', 'Status', ''], rows)}</details>\n\n")
    size = len(page.encode())
    for place, section in enumerate(sections):
        size += len(section.encode())
        if size > _MAX_SUMMARY_BYTES:
            return page + "".join(sections[:place]) + "The rest is in `summary.json`.\n"
    return page + "".join(sections)


def _details(test: TestReport) -> str:
    title = _html(f"{test.status} {test.name}")
    story = _html("\n".join(explain(test, Style())))
    return f"<details open><summary>{title}</summary>\n<pre>{story}</pre>\n</details>\n\n"


def _table(head: list[str], rows: list[list[str]]) -> str:
    lines = ["".join(f"<th>{cell}</th>" for cell in head)]
    lines += ["".join(f"<td>{_html(one_line(cell))}</td>" for cell in row) for row in rows]
    return "<table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>\n\n"


def _html(text: str) -> str:
    return escape(printable(text)).replace("\n", "&#10;")  # An empty line would end the HTML block.


def _command(name: str, message: str, **properties: str) -> str:
    pairs = (f"{key}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items())
    return f"::{name} {','.join(pairs)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def _in_repository(file: str) -> str:
    return os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE") or ".")
