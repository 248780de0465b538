"""Makes a stored run's history from trace files."""

from datetime import UTC, datetime
from pathlib import Path

from scrimmage import __version__
from scrimmage.errors import UsageError
from scrimmage.history import FORMAT, Log
from scrimmage.history.payloads.run import ObservedWarning, RunFinished, RunStarted
from scrimmage.history.payloads.traces import ObservedSpan
from scrimmage.history.vocabulary import TRACE
from scrimmage.scenario.model import Scenario
from scrimmage.text.times import format_iso
from scrimmage.text.words import quoted
from scrimmage.traces.calls import Calls, calls_in
from scrimmage.traces.doubts import doubts
from scrimmage.traces.events import http_calls, write_calls
from scrimmage.traces.files import LIMIT, read_spans
from scrimmage.traces.operation import Operation
from scrimmage.traces.operations import operations_of
from scrimmage.traces.spans import NotATrace, Span

_KNOWN = "OTLP (JSON or protobuf), Tempo, Jaeger, Phoenix's JSON and lists of spans"


def read_operations(files: list[Path]) -> list[Operation]:
    operations = operations_of(span for file in files for span in _spans(file))
    if not any(operation.kind not in ("other", "http") or _has_events(operation.span) for operation in operations):
        raise UsageError(
            f"{', '.join(map(str, files))}: none of its {len(operations)} spans is of an agent, a model or a tool; "
            "Scrimmage reads the attributes of OpenTelemetry GenAI and OpenInference"
        )
    return operations


def write_history(log: Log, operations: list[Operation], scenario: Scenario) -> None:
    calls = calls_in(operations)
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
        watched=["http"] if http_calls(operations, calls) else None,
        agents={name: {} for name in _agents(operations, calls)},
    )
    log.write(started, t=0)
    write_calls(log, operations, calls, origin)
    t = (last - origin) / 1e9
    outermost = max(spans, key=lambda span: (span.end, -span.start))
    of_calls = [span for call in calls.models for span in call.operation.spans]
    if outermost.error and outermost not in of_calls:  # A call's error may have been caught.
        start = (outermost.start - origin) / 1e9
        log.write(ObservedSpan(outermost.name, "other", start, t, None, outermost.error), source="trace", t=t)
        log.write(ObservedWarning(f"the traced program ended in an error: {quoted(outermost.error)}"), t=t)
    for doubt in dict.fromkeys(doubts(operations, calls)):
        log.write(ObservedWarning(doubt), t=t)
    log.write(RunFinished("completed"), t=t)


def _agents(operations: list[Operation], calls: Calls) -> list[str]:
    """Those who did something. Frameworks also label workflows, routers and proxies as agents."""
    acting = {call.operation: call.operation.agent for call in calls.models}
    acting |= {use.operation: use.agent for use in calls.tools if use.operation}
    acting = acting or {operation: operation.agent for operation in operations if operation.kind == "agent"}
    return list(dict.fromkeys(acting[operation] or "main" for operation in operations if operation in acting))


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
