"""What a suite came to: the object that --json prints and summary.json stores."""

from collections import Counter
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from scrimmage.atomic import write_atomically
from scrimmage.errors import InternalError, UsageError
from scrimmage.history import Failure, Status, check_format
from scrimmage.report.findings import FindingReport
from scrimmage.text.encoding import encode

SUMMARY_FORMAT = 1
SUMMARY_FILE = "summary.json"


class RunReport(Struct, frozen=True):
    dir: str
    status: Status
    seed: int = 1
    repeat: int = 1
    attempt: int = 1
    duration_ms: int = 0


class LoggedTraceback(Struct, frozen=True):
    log_file: str
    text: str


class TestReport(Struct, frozen=True, kw_only=True):
    __test__ = False  # pytest would take it for a class of tests.

    test_id: str
    name: str
    status: Status
    attempts: int = 1
    """The most that any one repeat needed."""
    flaky: bool = False
    duration_ms: int = 0
    mode: str = "script"
    warnings: list[str] = []
    unexercised: str = ""
    """In one line, what the run in `dir` left unused."""
    checks: dict[str, str] = {}
    failures: list[Failure] = []
    """Those of the run in `dir`."""
    runs: list[RunReport] = []
    dir: str | None = None
    """The run that decided the status."""
    category: str | None = None
    priority: str = "medium"
    tags: list[str] = []
    file: str = ""
    line: int = 1
    timestamp: str = ""
    hunted: bool | UnsetType = UNSET
    """Most of its runs were then meant to go wrong."""
    skip_reason: str | UnsetType = UNSET
    blocked_by: str | UnsetType = UNSET
    """The id of the failed test that kept this one from running."""

    # Only for a test that did not pass. The first three repeat its first failure.
    failure_type: str | UnsetType = UNSET
    assertion: dict[str, Any] | UnsetType = UNSET
    log_file: str | UnsetType = UNSET
    tracebacks: list[LoggedTraceback] | UnsetType = UNSET
    """Those in the logs of the run in `dir`."""
    state_snapshot: dict[str, Any] | UnsetType = UNSET
    """How the run in `dir` stood at its first failure."""
    rerun: str | UnsetType = UNSET
    """The command that runs this test again."""

    @property
    def failed(self) -> bool:
        return self.status not in ("PASS", "SKIP")

    @property
    def label(self) -> str:
        """Its status as a person is shown it."""
        return "FLAKY" if self.flaky else self.status

    @property
    def final_runs(self) -> list[RunReport]:
        """The last attempt of each repeat."""
        return list({run.repeat: run for run in self.runs}.values())


class GateReport(Struct, frozen=True):
    gate: str
    outcome: Literal["pass", "warn", "fail"]
    message: str


class Summary(Struct, frozen=True, kw_only=True):
    format: int = SUMMARY_FORMAT
    passed: bool
    tests: list[TestReport]
    gates: list[GateReport] = []
    dir: str = ""
    duration_ms: int = 0
    interrupted: bool = False
    complete: bool = True
    """False if an interruption or --fail-fast kept some test from running."""
    shard: tuple[int, int] | UnsetType = UNSET
    selection: list[str] | UnsetType = UNSET
    """The ids of the tests that all the shards together are to run."""
    versions: dict[str, str] | UnsetType = UNSET
    """In a shard: a digest of each selected test's scenario, by id."""
    strict: bool | UnsetType = UNSET
    """Whether a gate fails when `skip` hides its tests."""
    quality_gates: dict[str, Any] | UnsetType = UNSET
    """As configured, so that they can be applied once the shards are merged."""
    exploration: dict[str, Any] | UnsetType = UNSET
    """What `explore` or `hunt` searched, by test."""
    findings: list[FindingReport] | UnsetType = UNSET
    """What `hunt` found, the gravest first."""
    coverage: dict[str, Any] | UnsetType = UNSET
    """What `hunt` reached and did not, by test."""

    @property
    def counts(self) -> Counter[Status]:
        return Counter(test.status for test in self.tests)

    def save(self) -> None:
        file = Path(self.dir, SUMMARY_FILE)
        try:
            write_atomically(file, encode(self) + b"\n")
        except OSError as error:
            raise InternalError(f"cannot write {file}: {error.strerror}") from None

    @classmethod
    def load(cls, folder: str | Path) -> "Summary":
        """The summary in a suite's folder, with every path as it opens from here, even if the folder has moved."""
        file = Path(folder, SUMMARY_FILE)
        try:
            data = msgspec.json.decode(file.read_bytes(), type=dict[str, Any])
            check_format(data.get("format"), SUMMARY_FORMAT, file)
            summary = msgspec.convert(data, cls)
        except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise UsageError(f"cannot read {file}: {getattr(error, 'strerror', error)}") from None

        def moved(path: Any) -> Any:
            inside = path and Path(path).is_relative_to(summary.dir)
            return str(folder / Path(path).relative_to(summary.dir)) if inside else path

        tests = [
            replace(
                test,
                dir=moved(test.dir),
                log_file=moved(test.log_file),
                runs=[replace(run, dir=moved(run.dir)) for run in test.runs],
                failures=[replace(failure, log_file=moved(failure.log_file)) for failure in test.failures],
                tracebacks=[replace(t, log_file=moved(t.log_file)) for t in test.tracebacks or ()] or UNSET,
            )
            for test in summary.tests
        ]
        findings = summary.findings and [
            replace(finding, dir=moved(finding.dir), regression=moved(finding.regression))
            for finding in summary.findings
        ]
        return replace(summary, tests=tests, findings=findings, dir=str(folder))
