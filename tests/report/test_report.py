"""The figures, tables and plots of many runs."""

import json
from itertools import combinations

import pytest

from scrimmage.errors import UsageError
from scrimmage.report import plots, sections
from scrimmage.report.aggregate import aggregate
from scrimmage.report.baseline import compare
from scrimmage.report.runs import load_runs
from scrimmage.report.tables import as_text
from tests.support.runs import rounds, spending, store_run, store_runs


def runs_in(*folders):
    return load_runs(list(map(str, folders)))


def test_pass_rates_and_pass_hat_k_with_errors_apart(project):
    root = project.path / "runs"
    store_runs(root, "steady", 4, events=rounds((False, True), (True, False)))
    store_runs(root, "flaky", 2, 1, events=rounds((False, False)))
    store_run(root, "flaky", "TIMEOUT")
    store_run(root, "flaky", "ERROR", [spending(10**6)])
    store_run(root, "flaky").result.unlink()
    outcome = project.scrimmage("report", "runs", "runs/run-0", "--json")
    report = outcome.json
    assert outcome.code == 0
    assert (report["runs"], report["passes"], report["errors"], report["pass_rate"]) == (8, 6, 2, 0.75)
    assert report["pass_hat_k"] == pytest.approx({"1": 0.75, "2": (1 + 1 / 6) / 2, "3": 0.5, "4": 0.5})
    flaky = report["tests"][0]
    assert (flaky["name"], flaky["pass_rate"], flaky["failed_checks"]) == ("flaky", 0.5, {"no_false_done": 2})
    assert flaky["pass_rate_interval"] == pytest.approx([0.15, 0.85], abs=1e-3)
    assert [run["dir"] for run in report["error_runs"]] == ["runs/run-8", "runs/run-9"]
    assert report["metrics"]["total_tokens"]["mean"] == 0
    assert report["pooled"]["reviewer_recall"]["rate"] == 4 / 7
    shown = project.scrimmage("report", "runs").stdout
    assert "10 runs of 2 tests (models: script)" in shown
    assert "a planted ERROR" in shown.partition("ERROR runs")[2]


def test_one_unclear_tool_result_leaves_no_pooled_success_rate(tmp_path):
    def store(name, result):
        call = {"tool": "search", "id": "1"}
        events = [("tool.called", "a", None, call), ("tool.returned", "a", None, call | {"result": result})]
        store_run(tmp_path, name, events=events)

    store("clear", "3 hits")
    store("clear", "Error: no key")
    store_run(tmp_path, "clear")
    store("unclear", "the index is unavailable today")
    report = aggregate(runs_in(tmp_path))
    rates = [group.pooled["tool_call_success_rate"].rate for group in (*report.tests, report)]
    assert rates == [0.5, None, None]


def test_pass_hat_k_stops_where_a_test_has_no_more_runs(tmp_path):
    store_runs(tmp_path, "few", 0, 2)
    store_runs(tmp_path, "many", 4)
    store_run(tmp_path, "none", "ERROR")
    assert aggregate(runs_in(tmp_path)).pass_hat_k == {"1": 0.5, "2": 0.5}


def test_only_errors_give_no_rate(tmp_path):
    store_run(tmp_path, "broken", "ERROR")
    report = aggregate(runs_in(tmp_path))
    assert (report.pass_rate, report.pass_hat_k) == (None, {})
    assert "0/0" in as_text(sections.sections(report, []))


def test_baseline_says_what_got_worse_and_where_the_runs_do_not_suffice(project):
    old, new = project.path / "old", project.path / "new"
    for name, before, after in [("broke", (8, 0), (1, 7)), ("wobbled", (5, 0), (4, 1)), ("single", (1, 0), (1, 0))]:
        store_runs(old, name, *before)
        store_runs(new, name, *after)
    store_runs(old, "dearer", 5, events=[spending(100)])
    store_runs(new, "dearer", 5, events=[spending(300)])
    store_runs(old, "gone", 1)
    store_runs(new, "fresh", 1)
    found = project.scrimmage("report", "new", "--baseline", "old", "--json").json["baseline"]
    changes = {(change["name"], change["metric"]): change for change in found["changes"]}
    assert found["worse"]
    assert {key: (change["direction"], change["conclusive"]) for key, change in changes.items()} == {
        ("all tests", "pass_rate"): ("worse", True),
        ("broke", "pass_rate"): ("worse", True),
        ("wobbled", "pass_rate"): ("worse", False),
        ("dearer", "total_tokens"): ("worse", True),
    }
    assert changes["wobbled", "pass_rate"]["runs_needed"] == 44
    assert [found[key] for key in ("too_few_runs", "only_in_baseline", "not_in_baseline")] == [
        ["single"],
        ["gone"],
        ["fresh"],
    ]
    shown = as_text([sections.comparison(compare(runs_in(new), runs_in(old)))])
    assert "too few runs to tell (needs about 44 a side)" in shown
    assert not compare(runs_in(old), runs_in(new)).worse
    assert compare(runs_in(old), runs_in(old)).changes == []


def test_three_runs_a_side_are_never_conclusive(tmp_path):
    store_runs(tmp_path / "old", "a", 3, events=[spending(100)])
    store_runs(tmp_path / "new", "a", 0, 3, events=[spending(900)])
    found = compare(runs_in(tmp_path / "new"), runs_in(tmp_path / "old"))
    assert [change.conclusive for change in found.changes] == [False, False]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"false_stop_rate": 7}, "false_stop_rate"),
        ({"tool_calls_total": 3}, "do not add up"),
        ({"format": 99}, "has format 99"),
    ],
)
def test_damaged_metrics_are_refused_by_file(tmp_path, damage, message):
    file = store_run(tmp_path, "a").result
    result = json.loads(file.read_text())
    file.write_text(json.dumps(result | {"metrics": result["metrics"] | damage}))
    with pytest.raises(UsageError, match=message) as caught:
        runs_in(tmp_path)
    assert str(file) in str(caught.value)


@pytest.fixture
def draw(tmp_path, monkeypatch):
    """Writes the plots, and returns the figures by name."""
    from matplotlib.figure import Figure

    figures, save = {}, Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda figure, file: save(figures.setdefault(file.stem, figure), file))

    def draw():
        runs = runs_in(tmp_path / "runs")
        plots.write_plots(aggregate(runs), runs, tmp_path / "plots")
        assert [file.read_bytes()[:4] for file in (tmp_path / "plots").iterdir()] == [b"\x89PNG"] * 6
        return figures

    return draw


def legend(figure):
    return " | ".join(text.get_text() for text in figure.legends[0].get_texts())


def test_plots_of_few_runs_say_so_and_a_reviewer_without_scores_is_a_point(tmp_path, draw):
    events = [*rounds((False, True), (True, False)), spending(50)]
    store_runs(tmp_path / "runs", r"costs $5 or $\bad 日本", 2, events=events)
    figures = draw()
    assert "2/2 false, 0/2 true" in legend(figures["reviewer_roc"])
    assert "AUC" not in legend(figures["reviewer_roc"])
    assert "Only 4 claims" in figures["false_stop_rate"].get_supxlabel()
    assert "Too few tests for a trend line" in figures["tokens_vs_success"].get_supxlabel()
    assert not figures["cycle_distribution"].axes[0].lines


def test_reviewers_of_different_tests_are_different_points(tmp_path, draw):
    store_runs(tmp_path / "runs", "careful", 2, events=rounds((False, True), (True, False)))
    store_run(tmp_path / "runs", "fussy", events=rounds((False, True), (True, True)))
    store_run(tmp_path / "runs", "careless", events=rounds((False, False)))
    figure = draw()["reviewer_roc"]
    spots = [tuple(line.get_xydata()[0]) for line in figure.axes[0].lines if line.get_marker() != "None"]
    assert spots[:2] == [(0, 1), (1, 1)]
    assert spots[2][0] < 0, "it saw no true claim, so it stands beside the scale"
    assert "critic in careful\nrejected 2/2 false, 0/2 true" in legend(figure)


@pytest.mark.parametrize("plot", ["reviewer_roc", "tokens_vs_success"])
@pytest.mark.slow
def test_equal_points_do_not_hide_each_other(tmp_path, draw, plot):
    for name in "abcde":
        store_run(tmp_path / "runs", name, events=[*rounds((False, True), (True, False)), spending(50)])
    marks = [line for line in draw()[plot].axes[0].lines if line.get_marker() != "None"]
    boxes = [mark.get_window_extent() for mark in marks]
    assert len(boxes) == 5 and not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_a_name_may_take_letters_from_another_installed_font(tmp_path, draw, monkeypatch):
    monkeypatch.setattr("scrimmage.report.plot_labels._WIDE_FONTS", ("Not Installed", "STIXGeneral"))
    store_run(tmp_path / "runs", "の", events=rounds((False, True)))
    [name] = draw()["false_stop_rate"].axes[0].get_yticklabels()
    assert name.get_fontfamily() == ["sans-serif", "STIXGeneral"]


def test_a_word_in_two_letter_cases_is_counted_once(tmp_path):
    for mode, stage in [
        ("test_failure", "Untested"),
        ("test_failure", "Untested"),
        ("ExhaustionMode.TEST_FAILURE", "untested"),
    ]:
        store_run(tmp_path, "a", events=rounds((False, True), (True, False), exhaustion_mode=mode, stage=stage))
    report = aggregate(runs_in(tmp_path))
    assert report.totals["exhaustion_modes"] == {"test_failure": 3}
    assert report.totals["false_stops_by_stage"] == {"Untested": 3}
    assert list(report.stage_recovery_time_ms) == ["Untested"]


@pytest.mark.slow
def test_many_long_labels_stay_apart_and_inside_and_distinct(tmp_path, draw):
    for n in range(14):
        name = f"_{'A WIDE NAME ' * 4}number {n} {'and its long tail ' * 4}"
        events = [*rounds((False, True), (True, False), exhaustion_mode=name, score=0.5), spending(10**9 + n)]
        store_run(tmp_path / "runs", name, events=events)
    figures = draw()
    for figure in figures.values():
        [axes] = figure.axes
        texts = [*figure.texts, *axes.texts, *(text for key in figure.legends for text in key.get_texts())]
        for axis in (axes.xaxis, axes.yaxis):
            low, high = axis.get_view_interval()
            texts += [tick.label1 for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
        boxes = [(text, text.get_window_extent()) for text in texts if text.get_text()]
        assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []
        assert [text for text, box in boxes if not all(figure.bbox.contains(*at) for at in box.corners())] == []
    assert "number 13" in legend(figures["tokens_vs_success"])


def test_scores_give_a_curve_and_a_plot_without_data_says_why(tmp_path, draw):
    for true, score in [(True, 0.9), (True, 0.4), (False, 0.6), (False, 0.1)]:
        store_run(tmp_path / "runs", "a", "FAIL", rounds((true, False), score=score))
    figures = draw()
    assert "AUC 0.75" in legend(figures["reviewer_roc"])
    assert figures["exhaustion_modes"].axes[0].texts[0].get_text() == "No data: no work was rejected."
