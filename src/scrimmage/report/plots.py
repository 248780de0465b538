"""Six plots of many runs. Each says how many cases it rests on, and draws no curve that they do not support."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from math import exp, pi, sqrt
from pathlib import Path
from statistics import linear_regression, stdev
from typing import Any

from scrimmage.errors import UsageError
from scrimmage.report.aggregate import Report, Share, values
from scrimmage.report.runs import Run
from scrimmage.report.statistics import area_under, roc
from scrimmage.report.tallies import REJECTIONS
from scrimmage.text.terminal import one_line
from scrimmage.text.words import counted

Axes = Any
Runs = Sequence[Run]

_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]  # Okabe and Ito's, for any eyes.
_BLUE = _COLOURS[0]
_RED = _COLOURS[1]
_GREY = "#666666"
_ENOUGH = 20
"""With fewer cases than this, a plot says that they are few, and smooths nothing."""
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
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The font lacks some scripts, and draws a box for each letter.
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
            figure.supxlabel(f"{note} Models: {', '.join(report.modes)}.", x=0.015, ha="left", fontsize=9, color=_GREY)
            figure.savefig(folder / f"{name}.png")


def _false_stops(axes: Axes, report: Report, runs: Runs) -> str:
    shares = [(test.name, test.pooled["false_stop_rate"]) for test in report.tests]
    shares = [(name, share) for name, share in shares if share.of]
    if not shares:
        raise _NoData("no claim was checked by a verify command")
    shown = sorted(shares, key=lambda pair: pair[1].rate or 0)[-25:]
    places = range(len(shown))
    rates = [share.rate for _, share in shown]
    axes.figure.set_figheight(max(3, 1.4 + 0.32 * len(shown)))
    axes.barh(places, rates, 0.6, xerr=_whiskers([share for _, share in shown]), color=_COLOURS[5], capsize=3)
    axes.set_yticks(places, [_label(name) for name, _ in shown])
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
    by_reviewer = defaultdict(list)
    for run in runs:
        for review in run.metrics["reviews"]:
            if review["claim_true"] is not None:
                by_reviewer[review["reviewer"] or "reviewer"].append(review)
    both = [(name, each) for name, each in by_reviewer.items() if len({r["claim_true"] for r in each}) == 2]
    if not both:
        raise _NoData("no reviewer saw both a true and a false claim")
    drawn = sorted(both, key=lambda pair: -len(pair[1]))[: len(_COLOURS)]
    axes.plot([0, 1], [0, 1], ":", color=_GREY, label="guessing")
    for colour, (name, reviews) in zip(_COLOURS, drawn, strict=False):
        of_true = [review["rejected"] for review in reviews if review["claim_true"]]
        of_false = [review["rejected"] for review in reviews if not review["claim_true"]]
        x = Share.among(sum(of_true), len(of_true))
        y = Share.among(sum(of_false), len(of_false))
        label = f"{_label(name, 24)}: rejected\n{y.count:,}/{y.of:,} false, {x.count:,}/{x.of:,} true"
        errors = {"xerr": _whiskers([x]), "yerr": _whiskers([y]), "elinewidth": 1, "capsize": 3}
        axes.errorbar([x.rate], [y.rate], fmt="o", color=colour, label=label, zorder=3, **errors)
        scored = [(r["score"], not r["claim_true"]) for r in reviews if r["score"] is not None]
        if len({false for _, false in scored}) == 2:
            curve = roc(scored)
            label = f"{_label(name, 24)}: by score,\nAUC {area_under(curve):.2f} over {len(scored):,}"
            axes.plot(*zip(*curve, strict=True), color=colour, alpha=0.7, label=label)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel="true claims rejected", ylabel="false claims rejected")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:.0%}")
    axes.grid()
    axes.figure.legend(loc="outside right center", labelspacing=1)
    cases = _cases(sum(len(reviews) for _, reviews in drawn), "review")
    return f"{cases} Whiskers: 95% intervals. Only scores give a curve."


def _cycles(axes: Axes, report: Report, runs: Runs) -> str:
    cycles = values(runs, "cycles_to_success")
    if not cycles:
        raise _NoData("no run that passed made a claim")
    counts = Counter(cycles)
    low = min(cycles)
    high = max(cycles)
    axes.bar(list(counts), list(counts.values()), 0.8, color=_COLOURS[5])
    if len(cycles) >= _ENOUGH and len(counts) > 3:
        width = max(stdev(cycles) * len(cycles) ** -0.2, 0.5)  # Scott's rule, but no finer than whole cycles.
        xs = [low + (high - low) * step / 200 for step in range(201)]
        bells = [sum(n * exp(-(((x - at) / width) ** 2) / 2) for at, n in counts.items()) for x in xs]
        axes.plot(xs, [height / width / sqrt(2 * pi) for height in bells], color=_BLUE, label="smoothed")
        axes.legend()
    axes.set(xlabel="cycles", ylabel="runs", xlim=(0.3, high + 1.7))
    axes.locator_params(integer=True)
    axes.grid(axis="y")
    return f"{_cases(len(cycles), 'passed run')} Failed runs, not shown: {report.runs - report.passes:,}."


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
    drawn = sorted(kinds.items(), key=lambda pair: -len(pair[1]))[: len(_COLOURS)]
    end = max(max(time or 0 for _, times in drawn for time in times), 1) / 1000 * 1.05
    for colour, (kind, times) in zip(_COLOURS, drawn, strict=False):
        seconds = sorted(time / 1000 for time in times if time is not None)
        shares = [count / len(times) for count in range(len(seconds) + 1)]
        label = f"{_label(kind)} ({len(seconds):,} of {len(times):,})"
        axes.step([0, *seconds, end], [*shares, shares[-1]], where="post", color=colour, label=label)
        if len(times) < _ENOUGH:
            axes.plot(seconds, shares[1:], "o", color=colour, markersize=4)
    axes.set(xlim=(0, end), ylim=(-0.02, 1.03), xlabel="seconds", ylabel="recovered by then")
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.grid()
    axes.legend(loc="best")
    cases = _cases(sum(len(times) for _, times in drawn), "case")
    return f"{cases} A line ends below 100% where some never recovered."


def _tokens(axes: Axes, report: Report, runs: Runs) -> str:
    tests = [test for test in report.tests if test.runs and test.metrics["total_tokens"].mean]
    if not tests:
        raise _NoData("no run used tokens")
    xs = [test.metrics["total_tokens"].mean for test in tests]
    shares = [Share.among(test.passes, test.runs) for test in tests]
    ys = [share.count / share.of for share in shares]
    axes.errorbar(xs, ys, _whiskers(shares), fmt="o", color=_BLUE, ecolor="#a8cbe0", elinewidth=1.5)
    points: dict[tuple[float, float], list[str]] = defaultdict(list)
    for test, x, y in zip(tests, xs, ys, strict=True):
        points[x, y].append(_label(test.name.rpartition(" :: ")[2], 24))
    if len(tests) <= 8:
        for point, names in points.items():
            axes.annotate("\n".join(names), point, xytext=(6, -2), textcoords="offset points", fontsize=8, va="top")
    fitted = len(set(xs)) >= 5
    if fitted:
        slope, base = linear_regression(xs, ys)
        ends = [min(xs), max(xs)]
        axes.plot(ends, [base + slope * x for x in ends], "--", color=_RED, label="least squares")
        axes.legend(loc="lower left")
    axes.set(xlim=(0, max(xs) * 1.25), ylim=(-0.08, 1.05), xlabel="mean tokens a run", ylabel="pass rate")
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
    most = len(_COLOURS)
    if len(reasons) > most + 1:
        reasons = [*reasons[:most], (f"{len(reasons) - most} others", sum(count for _, count in reasons[most:]))]
    ring = {"width": 0.45, "edgecolor": "white"}
    counts = [count for _, count in reasons]
    axes.pie(counts, colors=[*_COLOURS, "#bbbbbb"], startangle=90, counterclock=False, wedgeprops=ring)
    labels = [f"{count / total:.0%}  {_label(reason, 32)} ({count:,})" for reason, count in reasons]
    axes.figure.legend(axes.patches, labels, loc="outside right center", fontsize=10, labelspacing=1)
    return _cases(total, "rejection")


def _whiskers(shares: list[Share]) -> list[list[float]]:
    ends = [(share.rate or 0, *(share.interval or (0, 0))) for share in shares]
    return [[max(rate - low, 0) for rate, low, _ in ends], [max(high - rate, 0) for rate, _, high in ends]]


def _cases(count: int, noun: str) -> str:
    if count < _ENOUGH:
        return f"Only {counted(count, noun)}: read with care."
    return f"{counted(count, noun)}."


def _label(name: str, most: int = 44) -> str:
    name = one_line(name).lstrip("_")  # A legend hides what starts with one.
    if len(name) <= most:
        return name
    head = most // 3
    tail = most - head - 1
    return f"{name[:head]}…{name[-tail:]}"


_PLOTS: dict[str, tuple[str, Callable[[Axes, Report, Runs], str]]] = {
    "false_stop_rate": ("False-stop rate by test", _false_stops),
    "reviewer_roc": ("How well reviewers tell false claims from true ones", _roc),
    "cycle_distribution": ("Cycles to success", _cycles),
    "recovery_time_cdf": ("Time to recover", _recovery),
    "tokens_vs_success": ("Tokens against pass rate", _tokens),
    REJECTIONS.metric: (REJECTIONS.title, _rejections),
}
