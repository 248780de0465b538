"""Counts of what only a team may know of: under Quadracode's names too, and null where nothing could see them."""

import json

import pytest

from scrimmage.compat.quadracode import to_quadracode
from scrimmage.history import Event, History, Result
from scrimmage.metrics import measure
from scrimmage.scenario.sources import EventSource
from scrimmage.sources.redis.entries import entry_events
from tests.support import corpus, history_of
from tests.support.runs import spending, store_run
from tests.support.table import Case, run_table

CURATIONS = "context_curation_events"
CHECKPOINTS = "memory_checkpoint_count"
SNAPSHOTS = "workspace_snapshots_created"
REFUSED = "invalid_transitions"
COUNTS = (CURATIONS, CHECKPOINTS, SNAPSHOTS, REFUSED, "refinement_ledger_entries", "exhaustion_triggers")
LOG = """run: echo '{"type":"%s"}' > e.jsonl\nevents: [{file: e.jsonl, rename: %s}]"""
NONE_HAPPENED = dict.fromkeys(COUNTS, 0)
CASES = {
    "no source": ("run: 'true'", {}),
    "snapshot step": ("steps: [{snapshot: one}]", {SNAPSHOTS: 1}),
    "board": ("board: {}\nrun: 'true'", {SNAPSHOTS: 0, REFUSED: 0}),
    "a pattern": ("run: 'true'\nevents: [{stdout: {saved: checkpoint}}]", {CHECKPOINTS: 0}),
    "a log": (LOG % ("Curation", "{}"), NONE_HAPPENED | {CURATIONS: 1}),
    "both names": (LOG % ("curation", "{curation: [curation, context.curated]}"), NONE_HAPPENED | {CURATIONS: 1}),
    "dropped": (LOG % ("curation", "{curation: []}"), NONE_HAPPENED | {CURATIONS: None}),
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    cases = {name: Case(yaml) for name, (yaml, _) in CASES.items()}
    yield from run_table(tmp_path_factory, "rules: [no_leaks]", cases)


def counts_in(metrics):
    return {name: metrics[name] for name in COUNTS}


@pytest.mark.parametrize("name", CASES)
def test_a_count_is_null_unless_a_source_could_see_it(outcome, name):
    metrics = json.loads((outcome.dir(name) / "result.json").read_text())["metrics"]
    assert counts_in(metrics) == dict.fromkeys(COUNTS) | CASES[name][1]


def test_a_report_and_its_page_leave_out_the_runs_with_null(outcome, project):
    runs = outcome.dir("board").parent
    reported = project.scrimmage("report", runs, "--json", "--html", "page.html", "--csv", "t.csv", "--baseline", runs)
    assert (reported.json["metrics"][CURATIONS]["n"], reported.json["metrics"][CURATIONS]["mean"]) == (2, 1), reported


@pytest.mark.parametrize(
    ("type", "data", "count"), [("message.read", {}, None), ("lead", {"to": "lead", "text": ""}, None), ("load", {}, 0)]
)
def test_chosen_streams_that_hold_only_messages_show_no_curation(type, data, count):
    assert measure(History([Event(1, 0, type, "redis", data=data)]), True)[CURATIONS] == count


@pytest.mark.parametrize(("mode", "count"), [("direct", None), ("script", 0)])
def test_overflows_are_unknown_with_no_gateway(mode, count):
    history = History([Event(1, 0, "run.started", data={"mode": mode})])
    assert measure(history, True)["context_overflow_events"] == count


def test_quadracodes_names():
    move = {"from_state": "TEST", "to_state": "HYPOTHESIZE", "exhaustion_mode": "test_failure"}
    history = history_of(
        ("pre_process", None, None, {"quality_score": 0.1}),
        ("post_process", None, None, {"payload": {"quality_score": 0.5}}),
        ("curation", None, None, {"reason": "overflow_control"}),
        "context.compressed",
        "checkpoint",
        "checkpoint",
        "workspace_snapshot",
        "refinement_ledger_proposed",
        ("prp_transition", None, None, {"payload": move}),
        ("prp_invalid_transition", None, None, move),
        ("state.changed", "other", None, move | {"applied": False}),
    )
    metrics = measure(history, True)
    assert list(counts_in(metrics).values()) == [2, 2, 1, 2, 1, 1]
    assert (metrics["context_overflow_events"], metrics["context_quality_scores"]) == (1, [0.5])
    assert metrics["transition_counts"] == {"TEST->HYPOTHESIZE": 1}
    assert metrics["event_counts"]["checkpoint"] == 2


def test_the_stream_of_a_real_run():
    entries = json.loads(corpus("quadracode", "qc_context_metrics.json").read_text())["entries"]
    reports = [report for entry in entries for report in entry_events(EventSource(redis="x"), entry["fields"], "s#1")]
    metrics = measure(history_of(*((report.type, None, None, report.data) for report in reports)), True)
    assert (metrics[REFUSED], metrics["transition_counts"]) == (53, {"hypothesize->execute": 1})
    assert len(metrics["context_quality_scores"]) == 52


def test_quadracodes_format_names_the_counts_that_are_unknown():
    history = History([Event(1, 0, "run.started")])
    result = Result(test_id="t", name="t", status="PASS")
    exported = to_quadracode(history, result, measure(history, True), {})
    assert exported["prp"][REFUSED] == 0
    assert "prp.invalid_transitions" in exported["unknown"]
    assert CURATIONS not in exported["resources"]


@pytest.mark.parametrize(
    ("mode", "events", "calls", "tokens"),
    [("direct", [], None, None), ("script", [], 0, 0), ("direct", [("model.replied", {"input_tokens": 7})], 1, 7)],
)
def test_the_use_of_models_is_unknown_where_no_call_could_be_seen(mode, events, calls, tokens):
    replies = [Event(2, 1, type, data={"usage": usage}) for type, usage in events]
    history = History([Event(1, 0, "run.started", data={"mode": mode}), *replies])
    metrics = measure(history, True)
    assert (metrics["model_calls"], metrics["total_tokens"]) == (calls, tokens)
    exported = to_quadracode(history, Result(test_id="t", name="t", status="PASS"), metrics, {})
    assert exported["resources"]["total_tokens"] == (tokens or 0)
    assert ("resources.total_tokens" in exported["unknown"]) == (tokens is None)


@pytest.mark.slow
def test_a_limit_on_unseen_spending_warns_and_every_report_copes(project):
    project.write("scrimmage.yaml", "quality_gates: {metrics: {total_cost_usd: {max: 1}}}")
    project.write("tests/unseen.yaml", "{models: direct, run: 'true', expected: {exit_code: 0}}")
    done = project.scrimmage("run", "tests", "--out", "runs")
    assert done.code == 0 and "no model call was seen" in done.stdout
    assert project.scrimmage("run", "tests", "--strict").code == 1
    store_run(project.path / "runs", "seen", events=[spending(50)])
    report = project.scrimmage("report", "runs", "--json", "--baseline", "runs", "--plots", "plots").json
    assert report["metrics"]["total_tokens"]["mean"] == 50
