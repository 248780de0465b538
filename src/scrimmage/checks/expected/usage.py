"""Time, memory and CPU against their limits."""

from collections.abc import Iterator

from scrimmage.checks.expected.shapes import Limits
from scrimmage.history import History, Verdict
from scrimmage.history.payloads.run import ObservedUsage
from scrimmage.history.views import run_info

_FIGURES = (
    ("duration", "ms", "the run took {:g} ms"),
    ("memory", "mb", "memory peaked at {:g} MB"),
    ("memory_growth", "mb", "memory grew by {:g} MB in the second half of the run"),
    ("cpu", "percent", "CPU peaked at {:g}%"),
)


def judge_usage(history: History, limits: Limits) -> Iterator[Verdict]:
    event = history.latest(ObservedUsage.TYPE)
    if event is None:
        yield Verdict.unknown("the run's use of time, memory and CPU was not measured")
        return
    yield Verdict.passed()
    usage = ObservedUsage.of(event)
    info = run_info(history)
    for figure, unit, sentence in _FIGURES:
        scale: float = 1
        if figure == "duration":
            if info.exploring:  # An exploration holds replies back.
                continue
            scale = info.time_scale or 1
        most = getattr(limits, f"{figure}_max_{unit}")
        warn = getattr(limits, f"{figure}_warn_{unit}")
        actual = getattr(usage, f"{figure}_{unit}")
        if most is not None and actual > most * scale:
            message = f"{sentence.format(actual)}, over the limit of {most * scale:g}"
            yield Verdict.failed(message, event).detailed(expected={f"{figure}_max_{unit}": most}, actual=actual)
        elif warn is not None and actual > warn * scale:
            yield Verdict.passed(f"{sentence.format(actual)}, over the warning level of {warn * scale:g}")
