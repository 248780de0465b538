"""What `hunt` found, as the summary stores it and as a person is shown it."""

import shlex
from collections.abc import Iterable, Iterator

from msgspec import Struct

from scrimmage.history import Failure
from scrimmage.history.result import Severity
from scrimmage.report.style import Style
from scrimmage.text.words import counted


class FindingReport(Struct, frozen=True, kw_only=True):
    id: str
    """The same in every hunt that meets this cause."""
    check: str
    severity: Severity
    agent: str | None
    message: str
    story: list[str]
    story_events: list[list[int]] = []
    """For each line before the check's failure, the events that it tells of, in the run in `dir`."""
    regression: str
    """The path of a scenario that fails until it is fixed."""
    accepted: bool = False
    doubt: str | None = None
    """Why it is less certain than a finding usually is."""
    test_id: str
    runs: int
    """That had it."""
    first_failure: int
    """The number of the first of those."""
    dir: str
    """The run that shows it best."""

    @property
    def fails(self) -> bool:
        return self.severity == "bug" and not self.accepted

    @property
    def standing(self) -> str:
        return "accepted" if self.accepted else self.severity

    def as_failure(self) -> Failure:
        message = "\n".join([f"{self.id}: {self.message.partition(chr(10))[0]}", *self._body(Style())])
        return Failure(self.check, message, severity=self.severity)

    def lines(self, style: Style) -> list[str]:
        colour = "red" if self.fails else "yellow"
        seen = style(f"in {counted(self.runs, 'run')}", "dim")
        heading = f"{style(self.standing.upper(), colour, 'bold')} {style(self.id, 'bold')}  {seen}"
        return [heading] if self.accepted else [heading, *(f"  {line}" for line in self._body(style))]

    def _body(self, style: Style) -> Iterator[str]:
        yield from map(style, self.story)
        if self.doubt:
            yield f"{style('but', 'yellow')} {style(self.doubt)}"
        yield f"{style('history:', 'dim')} {style(shlex.join(['scrimmage', 'show', self.dir]))}"
        yield f"{style('rerun:  ', 'dim')} {style(shlex.join(['scrimmage', 'run', self.regression]))}"


def distinct(findings: Iterable[FindingReport]) -> list[FindingReport]:
    """One for each id, the gravest first."""
    by_id: dict[str, FindingReport] = {}
    for finding in sorted(findings, key=lambda finding: (not finding.fails, finding.severity != "bug")):
        by_id.setdefault(finding.id, finding)
    return list(by_id.values())


def tally(findings: list[FindingReport]) -> str:
    """Such as `1 bug, 2 notices`."""
    bugs = sum(finding.fails for finding in findings)
    accepted = sum(finding.accepted for finding in findings)
    text = f"{counted(bugs, 'bug')}, {counted(len(findings) - bugs - accepted, 'notice')}"
    return f"{text}, {accepted} accepted" if accepted else text
