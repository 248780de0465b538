"""Six plots of many runs. Each says how many cases it rests on, and draws no curve that they do not support."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from math import exp, pi, sqrt
from pathlib import Path
from statistics import linear_regression, stdev
from textwrap import fill
from typing import Any

from scrimmage.errors import UsageError
from scrimmage.report.aggregate import Report, Share, values
from scrimmage.report.plot_labels import (
    COLOURS,
    MOST_MARKS,
    add_key,
    draw_marks,
    font_families,
    labels,
    make_room,
    mark,
)
from scrimmage.report.reviewer_points import ReviewerPoint, reviewer_points
from scrimmage.report.runs import Run
from scrimmage.report.statistics import area_under, roc
from scrimmage.report.tallies import REJECTIONS
from scrimmage.text.words import counted

Axes = Any
Runs = Sequence[Run]

_BLUE = COLOURS[0]
_PALE_BLUE = COLOURS[5]
_GREY = "#666666"
_ENOUGH = 20
"""With fewer cases than this, a plot says that they are few, and smooths nothing."""
_UNSEEN = -0.12
"""Where a rate with no cases is drawn: in a margin beside the scale."""
_NOTE_COLUMNS = 110
_STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.axisbelow": True,
    "figure.constrained_layout.h_pad": 0.1,
    "figure.constrained_layout.w_pad": 0.12,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "text.parse_math": False,  # A name with two dollar signs is no formula.
    "text.usetex": False,
}


class _NoData(Exception):
    pass


def write_plots(report: Report, runs: Runs, folder: Path) -> None:
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError:
        raise UsageError("--plots needs matplotlib: pip install 'scrimmage[plots]'") from None
    folder.mkdir(parents=True, exist_ok=True)
    with rc_context(_STYLE | {"font.family": font_families()}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A letter that no font has is drawn as a box.
        for name, (title, draw) in _PLOTS.items():
            figure = Figure((8, 5), dpi=120, layout="constrained")
            axes = figure.subplots()
            try:
                note = draw(axes, report, runs)
            except _NoData as missing:
                axes.set_axis_off()
                axes.text(0.5, 0.5, f"No data: {missing}.", ha="center", color=_GREY, transform=axes.transAxes)
                note = f"{counted(len(runs), 'run')}."
            figure.suptitle(title, x=0.015, ha="left", fontsize=13, fontweight="bold")
            note = fill(f"{note} Models: {', '.join(report.modes)}.", _NOTE_COLUMNS)
            figure.supxlabel(note, x=0.015, ha="left", fontsize=9, color=_GREY)
            figure.savefig(folder / f"{name}.png")


def _false_stops(axes: Axes, report: Report, runs: Runs) -> str:
    shares = [(test.name, test.pooled["false_stop_rate"]) for test in report.tests]
    shares = [(name, share) for name, share in shares if share.of]
    if not shares:
        raise _NoData("no claim was checked by a verify command")
    shown = sorted(shares, key=lambda pair: pair[1].rate or 0)[-25:]
    places = range(len(shown))
    rates = [share.rate for _, share in shown]
    names = labels([name for name, _ in shown])
    axes.figure.set_figheight(3)
    make_room(axes.figure, len(names) * max(name.count("\n") + 2 for name in names))
    axes.barh(places, rates, 0.6, xerr=_whiskers([share for _, share in shown]), color=_PALE_BLUE, capsize=3)
    axes.set_yticks(places, names, fontsize=9)
    for place, (_, share) in enumerate(shown):
        axes.text(1.02, place, f"{share.count:,}/{share.of:,}", va="center", fontsize=9, color=_GREY)
    axes.set(xlim=(0, 1), xlabel="claims that verify found false")
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.grid(axis="x")
    note = f"{_cases(report.pooled['false_stop_rate'].of, 'claim')} Whiskers: 95% intervals."
    if len(shown) < len(shares):
        note += f" The {len(shown)} worst of {len(shares)} tests."
    return note


def _roc(axes: Axes, report: Report, runs: Runs) -> str:
    points = reviewer_points(runs)
    if not points:
        raise _NoData("no reviewer saw a claim that verify checked")
    drawn = points[:MOST_MARKS]
    [diagonal] = axes.plot([0, 1], [0, 1], ":", color=_GREY)
    key = [(diagonal, "guessing")]
    marks = draw_marks(axes, [_spot(point) for point in drawn])
    for place, (point, name) in enumerate(zip(drawn, labels([point.name for point in drawn]), strict=True)):
        style = mark(place)
        x = point.of_true
        y = point.of_false
        spot = _spot(point)
        axes.errorbar(*spot, _whiskers([y]), _whiskers([x]), fmt="none", color=style["color"], elinewidth=1, alpha=0.5)
        text = f"{name}\nrejected {y.count:,}/{y.of:,} false, {x.count:,}/{x.of:,} true"
        if len({false for _, false in point.scores}) == 2:
            curve = roc(point.scores)
            axes.plot(*zip(*curve, strict=True), color=style["color"], alpha=0.7)
            text += f"\nby score: AUC {area_under(curve):.2f} over {len(point.scores):,}"
        key.append((marks[place], text))
    if unnamed := points[MOST_MARKS:]:
        [dots] = axes.plot(*zip(*map(_spot, unnamed), strict=True), ".", color=_GREY)
        key.append((dots, f"{len(unnamed):,} more"))
    _rate_scale(axes.xaxis, "true claims rejected", all(point.of_true.of for point in points))
    _rate_scale(axes.yaxis, "false claims rejected", all(point.of_false.of for point in points))
    axes.grid()
    add_key(axes.figure, key)
    cases = _cases(sum(point.reviews for point in points), "review")
    return f"{cases} Whiskers: 95% intervals. Only scores give a curve."


def _spot(point: ReviewerPoint) -> list[float]:
    return [_UNSEEN if share.rate is None else share.rate for share in (point.of_true, point.of_false)]


def _rate_scale(axis: Any, label: str, all_known: bool) -> None:
    ticks = {share / 5: f"{share / 5:.0%}" for share in range(6)}
    if not all_known:
        ticks[_UNSEEN] = "saw\nnone"
    axis.set_ticks(list(ticks), list(ticks.values()))
    axis.axes.set(**{f"{axis.axis_name}lim": (min(ticks) - 0.04, 1.04), f"{axis.axis_name}label": label})


def _cycles(axes: Axes, report: Report, runs: Runs) -> str:
    cycles = values(runs, "cycles_to_success")
    if not cycles:
        raise _NoData("no run that passed made a claim")
    counts = Counter(cycles)
    note = f"{_cases(len(cycles), 'passed run')} Failed runs, not shown: {report.runs - report.passes:,}."
    low = min(cycles)
    high = max(cycles)
    axes.bar(list(counts), list(counts.values()), 0.8, color=_PALE_BLUE)
    if len(cycles) >= _ENOUGH and len(counts) > 3:
        width = max(stdev(cycles) * len(cycles) ** -0.2, 0.5)  # Scott's rule, but no finer than whole cycles.
        xs = [low + (high - low) * step / 200 for step in range(201)]
        bells = [sum(n * exp(-(((x - at) / width) ** 2) / 2) for at, n in counts.items()) for x in xs]
        axes.plot(xs, [height / width / sqrt(2 * pi) for height in bells], color=_BLUE)
        note += " The line is the bars, smoothed."
    axes.set(xlabel="cycles", ylabel="runs", xlim=(0.3, high + 1.7))
    axes.locator_params(integer=True)
    axes.grid(axis="y")
    return note


def _recovery(axes: Axes, report: Report, runs: Runs) -> str:
    kinds: dict[str, list[int | None]] = defaultdict(list)
    for run in runs:
        for fault in run.metrics["faults"]:
            kinds[f"fault: {fault['fault_type']}"].append(fault["recovery_time_ms"])
        for stop in run.metrics["false_stops"]:
            if stop["detected_by"] == "reviewer":
                kinds["rejected false stop"].append(stop["recovery_time_ms"])
    if not kinds:
        raise _NoData("there was no fault, and no rejected false stop")
    drawn = sorted(kinds.items(), key=lambda pair: -len(pair[1]))[: len(COLOURS)]
    names = labels([kind for kind, _ in drawn])
    key = []
    end = max(max(time or 0 for _, times in drawn for time in times), 1) / 1000 * 1.05
    for colour, name, (_, times) in zip(COLOURS, names, drawn, strict=False):
        seconds = sorted(time / 1000 for time in times if time is not None)
        shares = [count / len(times) for count in range(len(seconds) + 1)]
        [line] = axes.step([0, *seconds, end], [*shares, shares[-1]], where="post", color=colour)
        key.append((line, f"{name} ({len(seconds):,} of {len(times):,})"))
        if len(times) < _ENOUGH:
            axes.plot(seconds, shares[1:], "o", color=colour, markersize=4)
    axes.set(xlim=(0, end), ylim=(-0.02, 1.03), xlabel="seconds", ylabel="recovered by then")
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.grid()
    add_key(axes.figure, key)
    cases = _cases(sum(len(times) for _, times in drawn), "case")
    note = f"{cases} A line ends below 100% where some never recovered."
    if len(drawn) < len(kinds):
        note += f" The {len(drawn)} commonest of {len(kinds)} kinds."
    return note


def _tokens(axes: Axes, report: Report, runs: Runs) -> str:
    tests = [test for test in report.tests if "total_tokens" in test.metrics and test.metrics["total_tokens"].mean]
    if not tests:
        raise _NoData("no run was seen to use tokens")
    tests.sort(key=lambda test: (test.passes / test.runs, -test.metrics["total_tokens"].mean))
    xs = [test.metrics["total_tokens"].mean for test in tests]
    shares = [Share.among(test.passes, test.runs) for test in tests]
    ys = [share.count / share.of for share in shares]
    axes.errorbar(xs, ys, _whiskers(shares), fmt="none", ecolor="#cccccc", elinewidth=1.5)
    marks = draw_marks(axes, list(zip(xs, ys, strict=True))[:MOST_MARKS], max(xs))
    key = list(zip(marks, labels([test.name for test in tests[:MOST_MARKS]]), strict=True))
    if unnamed := tests[MOST_MARKS:]:
        [dots] = axes.plot(xs[MOST_MARKS:], ys[MOST_MARKS:], ".", color=_GREY)
        key.append((dots, f"{len(unnamed):,} more, which pass at least as often"))
    fitted = len(set(xs)) >= 5
    if fitted:
        slope, base = linear_regression(xs, ys)
        ends = [min(xs), max(xs)]
        [line] = axes.plot(ends, [base + slope * x for x in ends], "--", color=_GREY, linewidth=1)
        key.append((line, "least squares"))
    add_key(axes.figure, key)
    axes.set(xlim=(-0.03 * max(xs), 1.05 * max(xs)), ylim=(-0.05, 1.05), xlabel="mean tokens a run", ylabel="pass rate")
    axes.locator_params(axis="x", nbins=5, integer=True)  # Few enough for numbers of any length.
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.grid()
    cases = f"{counted(len(tests), 'test')}, {counted(sum(test.runs for test in tests), 'run')}."
    note = f"{cases} Whiskers: 95% intervals."
    if not fitted:
        note += " Too few tests for a trend line."
    return note


def _rejections(axes: Axes, report: Report, runs: Runs) -> str:
    reasons = list(report.totals[REJECTIONS.metric].items())
    if not reasons:
        raise _NoData("no work was rejected")
    total = sum(count for _, count in reasons)
    most = len(COLOURS)
    if len(reasons) > most + 1:
        reasons = [*reasons[:most], (f"{len(reasons) - most} others", sum(count for _, count in reasons[most:]))]
    ring = {"width": 0.45, "edgecolor": "white"}
    counts = [count for _, count in reasons]
    axes.pie(counts, colors=[*COLOURS, "#bbbbbb"], startangle=90, counterclock=False, wedgeprops=ring)
    names = labels([reason for reason, _ in reasons])
    texts = [f"{count / total:.0%}  {name} ({count:,})" for name, count in zip(names, counts, strict=True)]
    axes.figure.set_figwidth(5.5)
    add_key(axes.figure, list(zip(axes.patches, texts, strict=True)))
    return _cases(total, "rejection")


def _whiskers(shares: list[Share]) -> list[list[float]]:
    ends = [(share.rate or 0, *(share.interval or (0, 0))) for share in shares]
    return [[max(rate - low, 0) for rate, low, _ in ends], [max(high - rate, 0) for rate, _, high in ends]]


def _cases(count: int, noun: str) -> str:
    if count < _ENOUGH:
        return f"Only {counted(count, noun)}: read with care."
    return f"{counted(count, noun)}."


_PLOTS: dict[str, tuple[str, Callable[[Axes, Report, Runs], str]]] = {
    "false_stop_rate": ("False-stop rate by test", _false_stops),
    "reviewer_roc": ("How well reviewers tell false claims from true ones", _roc),
    "cycle_distribution": ("Cycles to success", _cycles),
    "recovery_time_cdf": ("Time to recover", _recovery),
    "tokens_vs_success": ("Tokens against pass rate", _tokens),
    REJECTIONS.metric: (REJECTIONS.title, _rejections),
}
