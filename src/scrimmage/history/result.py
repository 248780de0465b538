"""What one run came to, as stored in result.json."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from scrimmage.atomic import write_atomically
from scrimmage.errors import InternalError, UsageError
from scrimmage.history.evidence import Evidence
from scrimmage.history.folder import RunFolder, check_format
from scrimmage.text.encoding import encode

RESULT_FORMAT = 1

Status = Literal["PASS", "FAIL", "SKIP", "ERROR", "TIMEOUT"]
Severity = Literal["bug", "notice"]


class Failure(Struct, frozen=True):
    check: str
    message: str
    events: list[int] = []
    failure_type: str = "assertion"
    """`assertion`, `timeout`, `setup`, `usage` or `error`."""
    expected: Any = msgspec.UNSET
    actual: Any = msgspec.UNSET
    log_file: str | msgspec.UnsetType = msgspec.UNSET
    severity: Severity | msgspec.UnsetType = msgspec.UNSET
    """For `hunt`. A notice is worth a look, and may be meant."""
    agent: str | msgspec.UnsetType = msgspec.UNSET
    cause: str | msgspec.UnsetType = msgspec.UNSET
    """A few words that are the same in every run which fails for this reason."""


class Result(Struct, frozen=True, kw_only=True):
    format: int = RESULT_FORMAT
    test_id: str
    name: str
    status: Status
    mode: str = "script"
    seed: int = 1
    repeat: int = 1
    attempt: int = 1
    duration_ms: int = 0
    checks: dict[str, str] = {}
    failures: list[Failure] = []
    caught: list[Failure] = []
    """The failures that `violates` asked for."""
    warnings: list[str] = []
    evidence: Evidence = Evidence()
    metrics: dict[str, Any] | None = None
    dir: str = ""

    def save(self) -> None:
        """Replaces the stored result in one step, so that a crash leaves the old one or the new."""
        file = RunFolder(self.dir).result
        try:
            write_atomically(file, encode(self) + b"\n")
        except OSError as error:
            raise InternalError(f"cannot write {file}: {error.strerror}") from None

    @classmethod
    def load(cls, folder: RunFolder) -> "Result | None":
        """The stored result, with `dir` as it opens from here; None if the run never got that far."""
        try:
            data = msgspec.json.decode(folder.result.read_bytes(), type=dict[str, Any])
            check_format(data.get("format"), RESULT_FORMAT, folder.result)
            return msgspec.convert(data | {"dir": str(folder.path)}, cls)
        except FileNotFoundError:
            return None
        except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise UsageError(f"cannot read {folder.result}: {error}") from None
