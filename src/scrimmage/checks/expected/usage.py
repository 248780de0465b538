"""Time, memory and CPU against their limits."""

from collections.abc import Iterator

from scrimmage.checks.expected.shapes import Limits
from scrimmage.history import History, Verdict

_FIGURES = (
    ("duration", "ms", "the run took {:g} ms"),
    ("memory", "mb", "memory peaked at {:g} MB"),
    ("memory_growth", "mb", "memory grew by {:g} MB in the second half of the run"),
    ("cpu", "percent", "CPU peaked at {:g}%"),
)


def judge_usage(history: History, limits: Limits) -> Iterator[Verdict]:
    usage = history.latest("observed.usage")
    if usage is None:
        yield Verdict.unknown("the run's use of time, memory and CPU was not measured")
        return
    yield Verdict.passed()
    for figure, unit, sentence in _FIGURES:
        if figure == "duration" and history.info.get("exploring"):
            continue  # An exploration holds replies back.
        scale = history.info.get("time_scale", 1) if figure == "duration" else 1
        most, warn = (getattr(limits, f"{figure}_{kind}_{unit}") for kind in ("max", "warn"))
        actual = usage.data.get(f"{figure}_{unit}", 0)
        if most is not None and actual > most * scale:
            message = f"{sentence.format(actual)}, over the limit of {most * scale:g}"
            yield Verdict.failed(message, usage).detailed(expected={f"{figure}_max_{unit}": most}, actual=actual)
        elif warn is not None and actual > warn * scale:
            yield Verdict.passed(f"{sentence.format(actual)}, over the warning level of {warn * scale:g}")
