"""Makes a stored run's history from trace files."""

from datetime import UTC, datetime
from pathlib import Path

from scrimmage import __version__
from scrimmage.errors import UsageError
from scrimmage.history import FORMAT, Log
from scrimmage.history.payloads.run import RunFinished, RunStarted
from scrimmage.history.vocabulary import TRACE
from scrimmage.scenario.model import Scenario
from scrimmage.text.times import format_iso
from scrimmage.traces.events import write_calls
from scrimmage.traces.files import LIMIT, read_spans
from scrimmage.traces.operations import Operation, operations_of
from scrimmage.traces.spans import NotATrace, Span

_KNOWN = "OTLP (JSON or protobuf), Tempo, Jaeger and lists of spans"


def read_operations(files: list[Path]) -> list[Operation]:
    operations = operations_of(span for file in files for span in _spans(file))
    if not any(operation.kind != "other" or _has_events(operation.span) for operation in operations):
        raise UsageError(
            f"{', '.join(map(str, files))}: none of its {len(operations)} spans is of an agent, a model or a tool; "
            "Scrimmage reads the attributes of OpenTelemetry GenAI and OpenInference"
        )
    return operations


def agents_of(operations: list[Operation]) -> list[str]:
    """Those who did something. Frameworks also label workflows, routers and proxies as agents."""
    acting = [operation for operation in operations if operation.kind in ("model", "tool")]
    acting = acting or [operation for operation in operations if operation.kind == "agent"]
    return list(dict.fromkeys(operation.agent or "main" for operation in acting))


def write_history(log: Log, operations: list[Operation], scenario: Scenario) -> None:
    spans = [operation.span for operation in operations]
    origin = min(span.start for span in spans)
    last = max([span.end for span in spans] + [event.time for span in spans for event in span.events])
    started = RunStarted(
        format=FORMAT,
        version=__version__,
        test_id=scenario.id,
        name=scenario.name,
        mode="import",
        started_at=format_iso(datetime.fromtimestamp(origin // 10**9, UTC), "seconds"),
        agents={name: {} for name in agents_of(operations)},
    )
    log.write(started, t=0)
    write_calls(log, operations, origin)
    log.write(RunFinished("completed"), t=(last - origin) / 1e9)


def _has_events(span: Span) -> bool:
    return any(event.name in TRACE for event in span.events)


def _spans(file: Path) -> list[Span]:
    try:
        with file.open("rb") as stream:
            raw = stream.read(LIMIT + 1)
        if len(raw) > LIMIT:
            raise UsageError(f"{file} is larger than {LIMIT // 2**20} MiB; split it by trace")
        spans = read_spans(raw)
        if not spans:
            raise NotATrace("it holds no spans")
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    except NotATrace as error:
        raise UsageError(f"{file} is not a trace that Scrimmage knows: {error}. It reads {_KNOWN}.") from None
    return spans
