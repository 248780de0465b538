"""Makes a stored run's history from trace files."""

import time
from collections.abc import Iterable
from pathlib import Path

from scrimmage import __version__
from scrimmage.errors import UsageError
from scrimmage.history import FORMAT, Log
from scrimmage.history.vocabulary import TRACE
from scrimmage.scenario.model import Scenario
from scrimmage.traces.events import write_calls
from scrimmage.traces.files import LIMIT, read_spans
from scrimmage.traces.spans import NotATrace, Span
from scrimmage.traces.steps import Step, steps_of

_KNOWN = "OTLP (JSON or protobuf), Tempo, Jaeger and lists of spans"


def read_steps(files: list[Path]) -> list[Step]:
    steps = steps_of(span for file in files for span in _spans(file))
    if not any(step.kind != "other" or _has_events(step.span) for step in steps):
        raise UsageError(
            f"{', '.join(map(str, files))}: none of its {len(steps)} spans is of an agent, a model or a tool; "
            "Scrimmage reads the attributes of OpenTelemetry GenAI and OpenInference"
        )
    return steps


def agents_of(steps: Iterable[Step]) -> list[str]:
    """Those who did something. Frameworks also label workflows, routers and proxies as agents."""
    steps = list(steps)
    acting = [step for step in steps if step.kind in ("model", "tool")]
    return list(dict.fromkeys(step.agent or "main" for step in acting or [s for s in steps if s.kind == "agent"]))


def write_history(log: Log, steps: list[Step], scenario: Scenario) -> None:
    origin = min(step.span.start for step in steps)
    last = max(time for step in steps for time in (step.span.end, *(note.time for note in step.span.notes)))
    info = {
        "format": FORMAT,
        "version": __version__,
        "test_id": scenario.id,
        "name": scenario.name,
        "mode": "import",
        "started_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(origin / 1e9)),
        "agents": {name: {} for name in agents_of(steps)},
    }
    log.add("run.started", info, t=0)
    write_calls(log, steps, origin)
    log.add("run.finished", {"reason": "completed"}, t=(last - origin) / 1e9)


def _has_events(span: Span) -> bool:
    return any(note.name in TRACE for note in span.notes)


def _spans(file: Path) -> list[Span]:
    try:
        with file.open("rb") as stream:
            raw = stream.read(LIMIT + 1)
        if len(raw) > LIMIT:
            raise UsageError(f"{file} is larger than {LIMIT // 2**20} MiB; split it by trace")
        if not (spans := read_spans(raw)):
            raise NotATrace("it holds no spans")
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    except NotATrace as error:
        raise UsageError(f"{file} is not a trace that Scrimmage knows: {error}. It reads {_KNOWN}.") from None
    return spans
