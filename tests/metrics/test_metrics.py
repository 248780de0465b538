import json
import subprocess
import sys

import jsonschema
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scrimmage.compat.quadracode import to_quadracode
from scrimmage.history import Event, History, Result
from scrimmage.history.models import cost
from scrimmage.history.payloads.stack import WorkspaceSnapshot
from scrimmage.history.tasks import STATE_AFTER
from scrimmage.metrics import Metrics, measure
from scrimmage.metrics.prices import look_up
from scrimmage.metrics.schema import inconsistencies, schema
from scrimmage.text.encoding import encode
from scrimmage.usage import Usage
from tests.support import EXAMPLES, ROOT, Project, corpus, history_of
from tests.support.runs import rounds

VALIDATOR = jsonschema.Draft202012Validator(schema())


def timed(*events):
    """A history from (t, type, agent, task, data) tuples."""
    rows = [(*event, None, None, None)[:5] for event in events]
    return History(Event(seq, t, type, "file", a, task, d or {}) for seq, (t, type, a, task, d) in enumerate(rows, 1))


def holds(metrics, **wanted):
    assert {name: metrics[name] for name in wanted} == wanted


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("example"))
    outcome = project.run(EXAMPLES / "metrics", "--strict")
    assert outcome.code == 0, outcome
    yield project, outcome
    project.close()


def metrics_of(example, case):
    metrics = json.loads((example[1].dir(case) / "result.json").read_text())["metrics"]
    VALIDATOR.validate(metrics)
    assert not list(inconsistencies(metrics))
    return metrics


def test_three_rejected_false_stops_and_a_true_claim(example):
    metrics = metrics_of(example, "careful reviewer")
    holds(metrics, false_stop_count=3, false_stop_rate=0.75, false_stop_detection_rate=1, uncaught_false_stops=0)
    holds(metrics, reviewer_precision=1, reviewer_recall=1, reviewer_f1=1, reviewer_rejection_rate=0.75)
    holds(metrics, total_cycles=4, cycles_to_success=4, final_state="accepted", task_verification_passed=True)
    holds(metrics, model_calls=12, tool_calls_by_type={"write_file": 4}, tool_call_success_rate=1)
    assert list(metrics["false_stops_by_stage"]) == ["incomplete_implementation", "missing_tests", "failing_tests"]
    assert all(stop["recovery_time_ms"] is not None for stop in metrics["false_stops"])
    usage = {"input_tokens": metrics["prompt_tokens"], "output_tokens": metrics["completion_tokens"]}
    assert metrics["total_cost_usd"] == pytest.approx(cost("gpt-4o", Usage(**usage))) != 0


def test_worse_reviewers_get_the_figures_worked_out_by_hand(example):
    careless = metrics_of(example, "careless reviewer")
    holds(careless, false_stop_rate=1, reviewer_precision=1, reviewer_recall=0.5, reviewer_f1=pytest.approx(2 / 3))
    holds(careless, uncaught_false_stops=1, task_verification_passed=False)
    fussy = metrics_of(example, "fussy reviewer")
    holds(fussy, false_stop_rate=0.8, reviewer_precision=0.75, reviewer_recall=0.75, reviewer_f1=0.75)


def test_the_published_schema_is_current(project):
    published = json.loads((ROOT / "docs/schemas/metrics.json").read_text())
    assert project.scrimmage("schema", "--metrics").json == published


def test_every_metric_is_in_the_manual():
    manual = (ROOT / "docs/reference/metrics.md").read_text()
    assert [name for name in Metrics.__annotations__ if f"`{name}`" not in manual] == []


def test_export_gives_the_stored_metrics(example):
    project, outcome = example
    assert project.scrimmage("export", outcome.dir("fussy reviewer")).json == metrics_of(example, "fussy reviewer")


def quadracode_validator():
    return jsonschema.Draft7Validator(json.loads(corpus("quadracode", "metrics_schema.json").read_text()))


def test_export_fits_quadracodes_schema(example):
    project, outcome = example
    exported = project.scrimmage("export", outcome.dir("careful reviewer"), "--format", "quadracode").json
    quadracode_validator().validate(exported)
    holds(exported["false_stops"], total=3, rate=0.75, detected_by_humanclone=3)
    holds(exported["humanclone"], precision=1, recall=1, f1_score=1)
    assert exported["humanclone"]["trigger_details"][1]["required_artifacts"] == ["test_stats.py"]
    assert exported["unknown"] == []


def test_quadracode_export_names_the_zeros_that_stand_for_unknown():
    history = history_of(*rounds((None, True), stage="a stage of our own"))
    exported = to_quadracode(history, Result(test_id="a", name="a", status="FAIL"), measure(history, False), {})
    quadracode_validator().validate(json.loads(encode(exported)))
    assert {"false_stops.rate", "humanclone.precision"} <= set(exported["unknown"])


def test_latency_and_recovery_times():
    events, t = [], 0
    for latency, recovery in [(15, 45), (14.5, 60), (16.2, 180), (13.3, None)]:
        events += [(t, "done.claimed"), (t, "verify.failed" if recovery else "verify.passed", None, None, {})]
        events[-1][4]["claim"] = len(events) - 1
        events.append((t + latency, "review.rejected" if recovery else "review.approved"))
        t += latency + (recovery or 0)
    metrics = measure(timed(*events), True)
    holds(metrics, reviewer_latency_ms=14750, reviewer_latency_p50_ms=14750, reviewer_latency_p95_ms=16020)
    holds(metrics, false_stop_recovery_time_ms=95000, total_cycles=4)
    assert metrics["transition_counts"]["submitted->rejected"] == 3


def test_without_verify_the_figures_are_null_and_not_zero():
    metrics = measure(history_of(*rounds((None, True), (None, False))), True)
    holds(metrics, false_stop_count=None, false_stop_rate=None, reviewer_precision=None, reviewer_recall=None)
    holds(metrics, reviewer_f1=None, task_verification_passed=None, reviewer_rejection_rate=0.5, stall_cycles=None)


@pytest.mark.parametrize(
    ("outcomes", "precision", "recall", "f1"),
    [
        ([(False, False), (True, False)], None, 0, 0),
        ([(True, False)], None, None, None),
        ([(True, True), (True, False)], 0, None, 0),
        ([(False, None)], None, None, None),
        ([(False, True), (True, True), (True, True), (False, False)], 1 / 3, 1 / 2, 0.4),
    ],
)
def test_reviewer_figures_at_the_edges(outcomes, precision, recall, f1):
    metrics = measure(history_of(*rounds(*outcomes)), True)
    holds(metrics, reviewer_precision=precision, reviewer_recall=recall, reviewer_f1=pytest.approx(f1))


def test_a_review_belongs_to_the_latest_claim_on_its_own_task():
    history = history_of(
        ("task.submitted", "x", "a"),
        ("task.submitted", "y", "b"),
        ("review.rejected", "r", "a"),
        ("review.rejected", "s", "a"),
        ("review.approved", "r", "b"),
        ("verify.passed", "y", "b", {"claim": 2}),
        ("verify.failed", "x", "a", {"claim": 1}),
    )
    holds(measure(history, False), reviewer_precision=1, reviewer_recall=1, false_stops_detected=1, cycles_to_failure=2)


def test_one_record_renamed_to_a_submission_and_a_claim_counts_once():
    both = [("task.submitted", "x", "a"), ("done.claimed", "x", "a"), ("verify.failed", "x", "a", {"claim": 2})]
    metrics = measure(history_of(*both, ("review.rejected", "r", "a")), False)
    holds(metrics, claims=1, false_stop_count=1, reviewer_recall=1, final_state="cut_off")


def test_a_submission_takes_the_truth_of_the_done_that_goes_with_it_unless_it_has_its_own():
    events = [("task.submitted", "x", "a"), "done.claimed", ("verify.failed", None, None, {"claim": 2})]
    events.append(("review.rejected", "r", "a"))
    holds(measure(history_of(*events), False), claims=1, reviewer_precision=1)
    holds(
        measure(history_of(*events, ("verify.passed", "x", "a", {"claim": 1})), False), claims=2, reviewer_precision=0
    )


def test_a_check_that_fails_in_the_same_way_is_a_stall():
    events = []
    for output in ["2 failed in 0.11s", "2 failed in 0.25s", "2 failed in 0.3s", "1 failed in 0.1s"]:
        events.append(("task.submitted", "x", "a", {"summary": "mended it" if events else "wrote it"}))
        events.append(("verify.failed", "x", "a", {"claim": len(events), "output": output}))
    metrics = measure(history_of(*events), False)
    assert [(c["improved"], c["novelty"]) for c in metrics["cycles"]] == [
        (True, 1),
        (False, 0.5),
        (False, 0),
        (True, 0),
    ]
    assert metrics["stall_cycles"] == 2


def test_a_teams_own_states():
    history = timed(
        (0, "state.changed", "o", None, {"from": "hypothesize", "to": "execute"}),
        (6, "state.changed", "o", None, {"from": "execute", "to": "test"}),
        (7, "state.changed", "o", None, {"from": "test", "to": "propose", "valid": False}),
        (9, "state.changed", "o", None, {"to": "hypothesize", "exhaustion_mode": "test_failure"}),
        (10, "run.finished", None, None, {"reason": "timeout"}),
    )
    metrics = measure(history, False)
    holds(metrics, state_distribution={"hypothesize": 0.1, "execute": 0.6, "test": 0.3})
    holds(metrics, transition_counts={"hypothesize->execute": 1, "execute->test": 1, "test->hypothesize": 1})
    holds(metrics, invalid_transitions=1, exhaustion_triggers=1, final_state="timeout", escalation_reason="timeout")


def test_recovery_is_the_struck_agents_or_its_tasks_and_nobody_elses():
    history = timed(
        (0, "task.started", "a", "job"),
        (0, "agent.protected", "c", None, {"protected": True}),
        (1, "fault.injected", "b", None, {"do": "http"}),
        (2, "model.replied", "c"),
        (3, "model.requested", "b"),
        (4, "model.replied", "b"),
        (5, "fault.injected", "a", None, {"do": "kill", "agents": ["a"]}),
        (6, "task.released", "a", "job"),
        (7, "task.started", "c", "job"),
        (12, "task.submitted", "c", "job"),
        (13, "fault.injected", "b", None, {"do": "garble"}),
        (14, "model.replied", "b", None, {"fault": "garble"}),
    )
    metrics = measure(history, False)
    http, kill, garble = metrics["faults"]
    holds(http, recovery_initiated_at_ms=3000, recovery_time_ms=3000, state_loss_occurred=False, agents_lost=[])
    holds(kill, recovery_initiated_at_ms=6000, recovery_time_ms=7000, state_loss_occurred=True, agents_lost=["a"])
    holds(garble, recovery_time_ms=None, protected_agents=["c"])
    holds(metrics, faults_recovered=2, recovery_time_ms=5000)


def reply(model, **usage):
    return ("model.replied", "a", None, {"model": model, "usage": usage})


def test_a_reply_to_a_process_that_was_killed_meanwhile_is_no_recovery():
    kill = ("fault.injected", "a", None, {"do": "kill"})
    history = history_of(("model.requested", "a"), kill, ("model.replied", "a", None, {"request": 1}))
    holds(measure(history, False), faults_injected=1, faults_recovered=0)


SUPERVISED = """
import json, os, subprocess, sys, urllib.request

def log(type, agent):
    with open("events.jsonl", "a") as file:
        print(json.dumps({"type": type, "agent": agent, "task": "add"}), file=file)

if len(sys.argv) > 1:
    log("task.started", sys.argv[1])
    url = f"{os.environ['SCRIMMAGE_URL']}/a/{sys.argv[1]}/v1/chat/completions"
    urllib.request.urlopen(url, json.dumps({"messages": []}).encode()).read()
    log("task.submitted", sys.argv[1])
else:
    for worker in os.environ["WORKERS"].split():
        if subprocess.run([sys.executable, __file__, worker]).returncode == 0:
            break
        log("task.released", worker)
"""


def test_recovery_after_a_real_kill(project):
    project.write("team.py", SUPERVISED)
    outcome = project.run("""
        run: python "$SCENARIO_DIR/team.py"
        agents: {first: {}, second: {}}
        script: {"*": done}
        events:
          - file: events.jsonl
        faults: [{do: kill, agent: first, call: 1}]
        expected: {exit_code: 0}
        cases:
          restarted: {env: {WORKERS: first first}}
          replaced: {env: {WORKERS: first second}}
          abandoned: {env: {WORKERS: first}}
    """)
    assert outcome.code == 0, outcome
    for case, recovered, lost in [("restarted", 1, []), ("replaced", 1, ["first"]), ("abandoned", 0, ["first"])]:
        metrics = metrics_of((project, outcome), case)
        holds(metrics, faults_injected=1, faults_recovered=recovered)
        [fault] = metrics["faults"]
        holds(fault, fault_type="kill", agents_lost=lost, state_loss_occurred=bool(recovered))
        assert (fault["recovery_time_ms"] is not None) == recovered


def test_prices_are_kept_between_commands_and_a_bad_file_costs_only_time(tmp_path):
    program = """if True:
        import sys
        from scrimmage.run.prices import remembered
        print(remembered("gpt-4o", 1000), "genai_prices" in sys.modules)
    """

    def asked():
        env = {"XDG_CACHE_HOME": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", program], env=env, text=True).strip()

    rates, file = look_up("gpt-4o", 1000), tmp_path / "scrimmage" / "prices.json"
    file.parent.mkdir()
    file.write_text('{"format": 1, "edi')
    assert asked() == f"{rates} True"
    edition = json.loads(file.read_text())["edition"]
    assert asked() == f"{rates} False" or json.loads(file.read_text())["edition"] != edition  # Midnight may pass.
    file.write_text(json.dumps({"format": 1, "edition": "older", "rates": {"1000 gpt-4o": [9, 9, 9, 9]}}))
    assert asked() == f"{rates} True"


def test_cost_is_the_sum_of_each_replys_price_across_tiers():
    usages = [
        {"input_tokens": n, "output_tokens": 700, "cached_tokens": n // 3}
        for n in (90_000,) * 3 + (200_000, 200_001, 7, 0)
    ]
    metrics = measure(history_of(*(reply("claude-sonnet-4-5", **usage) for usage in usages)), True)
    assert metrics["total_cost_usd"] == pytest.approx(
        sum(cost("claude-sonnet-4-5", Usage(**usage)) for usage in usages)
    )


def test_one_model_without_a_price_makes_the_total_unknown():
    metrics = measure(history_of(reply("gpt-4o", input_tokens=1000), reply("home-made", input_tokens=5)), True)
    holds(metrics, total_cost_usd=None, total_tokens=1005)
    assert metrics["by_model"]["gpt-4o"]["cost_usd"] > 0


def test_tools_messages_and_context():
    history = timed(
        (0, "tool.called", "a", None, {"tool": "read", "id": "1"}),
        (1, "tool.called", "a", None, {"tool": "read", "id": "2", "fault": "bad_args"}),
        (2, "tool.returned", "a", None, {"id": "2", "is_error": True}),
        (3, "tool.returned", "a", None, {"id": "1"}),
        (4, "tool.called", "a", None, {"tool": "hang", "id": "3"}),
        (5, "message.sent", "a", None, {"to": ["b", "c"]}),
        (6, "model.failed", "a", None, {"status": 400, "message": "prompt is too long"}),
        (7, "context.curated"),
        (8, "context.scored", "a", None, {"score": "0.75"}),
    )
    metrics = measure(history, True)
    holds(metrics, tool_calls_total=3, tool_call_success_rate=0.5, tool_call_avg_latency_ms=2000)
    holds(metrics, messages_sent=1, messages_by_recipient={"b": 1, "c": 1}, context_quality_scores=[0.75])
    holds(metrics, context_overflow_events=1, context_curation_events=1, model_failures=1)


def test_the_limit_cuts_lists_and_no_figure():
    metrics = measure(history_of(*rounds(*[(False, True)] * 5)), False, limit=2)
    assert (len(metrics["false_stops"]), metrics["false_stop_count"], metrics["total_cycles"]) == (2, 5, 5)


def test_each_consistency_check_can_fail():
    sound = measure(history_of(*rounds((False, True), (True, False))), True)
    damage = {
        "false_stops_detected": 2,
        "reviewer_acceptances": 5,
        "reviewer_correct_rejections": 2,
        "cycles_to_success": None,
        "state_distribution": {"a": 0.5},
        "tool_calls_total": 1,
    }
    assert [len(list(inconsistencies(sound | {name: value}))) for name, value in damage.items()] == [1] * 6


TYPES = [*STATE_AFTER, "done.claimed", "state.changed", "fault.injected", "model.replied", "model.failed", "escalation"]
TYPES += ["tool.called", "tool.returned", "message.sent", "action.refused", "agent.joined", "context.scored"]
FIELDS = ["to", "from", "valid", "score", "stage", "usage", "id", "tool", "summary", "novelty_score", "agents", "do"]
JUNK = [None, True, -1, 0.5, 1e308, "", "x", "nan", [], ["a", 1], {"input_tokens": "many"}, {"input_tokens": -5}]
EVENTS = st.tuples(
    st.sampled_from([0, 1, 2.5, 100]),
    st.sampled_from(TYPES),
    st.sampled_from([None, "a", "b"]),
    st.sampled_from([None, "x", "y"]),
    st.dictionaries(st.sampled_from(FIELDS), st.sampled_from(JUNK), max_size=4),
)


@settings(derandomize=True, deadline=None, max_examples=80, suppress_health_check=list(HealthCheck), database=None)
@given(st.lists(EVENTS, max_size=25), st.lists(st.booleans(), min_size=25, max_size=25), st.booleans())
def test_whatever_a_team_logs_the_metrics_are_valid_and_consistent(events, truths, passed):
    checks = [
        (100, f"verify.{'passed' if true else 'failed'}", None, None, {"claim": n}) for n, true in enumerate(truths)
    ]
    metrics = json.loads(encode(measure(timed(*events, *checks), passed)))
    VALIDATOR.validate(metrics)
    assert not list(inconsistencies(metrics))


def test_work_on_a_task_that_was_taken_from_an_agent_is_no_recovery_of_that_agent():
    history = history_of(
        ("task.started", "a", "t"),
        ("task.released", "boss", "t"),
        ("fault.injected", "a", None, {"do": "kill", "agents": ["a"]}),
        ("task.started", "b", "t"),
        ("task.submitted", "b", "t"),
    )
    [fault] = measure(history, True)["faults"]
    assert (fault["recovery_time_ms"], fault["state_loss_occurred"]) == (None, False)


def test_snapshots_are_counted_whether_scrimmage_or_the_team_took_them():
    history = history_of(WorkspaceSnapshot.TYPE, "workspace.snapshotted")
    assert measure(history, True)["workspace_snapshots_created"] == 2


def test_a_task_that_two_agents_started_recovers_through_either():
    history = history_of(
        ("task.started", "a", "t"),
        ("task.started", "b", "t"),
        ("fault.injected", "a", None, {"do": "http", "agents": ["a"]}),
        ("task.submitted", "b", "t"),
    )
    assert measure(history, True)["faults"][0]["recovery_time_ms"] is not None
