"""Raising a flag."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from scrimmage.history import History, Result, RunFolder
from scrimmage.proposals import flag_change_needed, query_flagged_changes
from tests.support.flags import Run, action, enhancement, gap, tool, validate


@pytest.fixture
def flag(runs, monkeypatch):
    monkeypatch.delenv("SCRIMMAGE_URL", raising=False)
    return lambda call, agent="frontal_cortex": flag_change_needed(**call, agent=agent, out=runs)


def trace(runs, type="flag.raised"):
    return History.load(RunFolder.find(runs).path).of(type)


def test_new_action_type_gets_every_field(flag, runs):
    call = action(policies={"requires_confirmation": False, "auto_complete": True}, turn_id="turn_042")
    before = datetime.now(UTC)
    raised = flag(call)
    validate(raised, "flag")
    time = datetime.fromisoformat(raised["timestamp"])
    assert before <= time and (time - datetime.now(UTC)).total_seconds() < 0.001
    assert raised["flag_id"] == f"flag_{time:%Y%m%d}_001"
    assert (raised["flag_type"], raised["severity"], raised["blocking"]) == ("new_action_type", "info", False)
    assert raised["details"] == call["details"]
    assert raised["source_daemon"] == "frontal_cortex"
    assert raised["context"] == {"turn_id": "turn_042", "rationale": call["rationale"]}
    assert None not in raised.values()
    assert [(event.agent, event.data) for event in trace(runs)] == [("frontal_cortex", raised)]


def test_new_tool_keeps_its_inputs_and_outputs_and_says_that_the_tool_was_not_found(flag, runs):
    flag(tool(), "executor")
    [stored] = [event.data for event in trace(runs)]
    assert (stored["flag_type"], stored["severity"], stored["source_daemon"]) == ("new_tool", "warning", "executor")
    assert stored["details"]["tool_name"] == "pdf_analyzer"
    assert [len(stored["details"][key]) for key in ("suggested_inputs", "suggested_outputs")] == [2, 3]
    assert stored["context"]["error_message"] == "tool not found: pdf_analyzer"


def test_two_agents_flag_in_one_turn_in_order(flag, runs):
    flag(action())
    flag(tool(), "executor")
    first, second = [event.data for event in trace(runs)]
    assert [first["flag_type"], second["flag_type"]] == ["new_action_type", "new_tool"]
    assert [first["source_daemon"], second["source_daemon"]] == ["frontal_cortex", "executor"]
    assert first["flag_id"] != second["flag_id"]
    assert first["context"]["turn_id"] == second["context"]["turn_id"]


def test_critical_flag_blocks_and_goes_first(flag, runs, analyze):
    flag(action())
    flag(action())
    critical = flag(gap(severity="critical", rationale="The task cannot end without it"))
    assert critical["blocking"] and critical["context"]["rationale"] == "The task cannot end without it"
    assert query_flagged_changes(runs)[0]["flag"] == critical
    top = analyze()[0]
    assert top["proposal_type"] == "capability_gap" and top["proposal_id"].endswith("_001")


def test_malformed_flag_names_what_is_missing_is_recorded_and_stops_nothing(flag, runs):
    answer = flag({"flag_type": "new_action_type", "details": {}, "severity": None, "rationale": ""})
    missing = ["severity", "rationale", "details.action_type_name", "details.description", "details.reason"]
    assert re.findall(r"(\S+) is missing", answer["error"]) == missing
    assert trace(runs) == []
    assert [event.data["reason"] for event in trace(runs, "action.refused")] == [answer["error"]]
    assert flag(action())["flag_id"].endswith("_001")


def test_the_same_flag_twice_is_two_flags_even_on_a_clock_that_stands_still(flag, runs, set_clock):
    set_clock("2025-11-04T10:00:00Z")
    flag(action())
    flag(action())
    first, second = [event.data for event in trace(runs)]
    assert first.pop("flag_id") != second.pop("flag_id")
    assert first.pop("timestamp") < second.pop("timestamp")
    assert first == second


def test_flag_outlasts_its_turn(flag, runs):
    earlier = flag(action(turn_id="turn_1"))
    flag(tool(turn_id="turn_2"))
    for wanted in ({"turn_id": "turn_1"}, {"flag_id": earlier["flag_id"]}):
        assert [found["flag"] for found in query_flagged_changes(runs, **wanted)] == [earlier]


def test_optional_fields_are_stored_whole(flag, runs):
    documentation = {"file_path": "docs/parallel.md", "sections": ["Overview", "Use Cases", "Policies", "Examples"]}
    call = action(description="長い " * 20_000, policies={"blocking": True}, suggested_documentation=documentation)
    call["details"]["ticket"] = {"number": 7}
    flag(call)
    [event] = trace(runs)
    validate(event.data, "flag")
    assert (event.data["suggested_documentation"], event.data["details"]) == (documentation, call["details"])


def test_ten_agents_at_once_lose_nothing(flag, runs):
    with ThreadPoolExecutor(10) as pool:
        raised = list(pool.map(lambda number: flag(tool(f"tool_{number}"), f"agent-{number}"), range(10)))
    stored = [event.data for event in trace(runs)]
    assert stored == sorted(raised, key=lambda one: one["flag_id"])
    assert len({one["flag_id"] for one in stored}) == 10
    assert [one["timestamp"] for one in stored] == sorted({one["timestamp"] for one in stored})


def test_user_context_reaches_the_evidence(flag, analyze):
    context = {
        "turn_id": "turn_042",
        "user_id": "user_123",
        "conversation_id": "conv_456",
        "action_attempted": "Fan out",
    }
    assert flag(action(context=context))["context"].items() >= context.items()
    evidence = analyze()[0]["evidence"]
    assert (evidence["affected_users"], evidence["affected_conversations"]) == (["user_123"], ["conv_456"])
    assert evidence["flags"][0]["flag"]["context"]["action_attempted"] == "Fan out"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (action(flag_type="tool"), "flag_type must be one of new_action_type, new_tool"),
        (action(flag_type=["new_tool"]), "flag_type must be one of"),
        (action(severity="high"), "severity must be one of info, warning, critical"),
        (action(details="parallel"), "details must be a map"),
        (action(name="  "), "details.action_type_name is missing"),
        (action(policies={"blocking": "yes"}), "details.suggested_policies must be a map of true or false"),
        (enhancement(details={"tool_name": "search"}), "details.enhancement is missing; details.reason is missing"),
        (action(context={"user_id": 7}), "context.user_id must be text"),
        (action(suggested_documentation={"sections": "All"}), "suggested_documentation.sections must be a list"),
        (action(severety="info"), '"severety" is not an argument'),
    ],
)
def test_each_mistake_is_named(runs, call, message):
    run = Run(runs)
    assert message in run.flag(call)["error"]
    assert run.stored() == []


def test_ids_grow_past_999(runs):
    assert Run(runs, *[action()] * 1000).raised[-1]["flag_id"].endswith("_1000")


def test_a_flag_that_cannot_be_written_is_an_error_and_no_exception(flag, runs):
    endless = action()
    endless["details"]["again"] = endless
    assert "not raised" in flag(endless)["error"]
    runs.rmdir()
    runs.write_text("a file")
    assert "Not a directory" in flag(action())["error"]


def test_flags_from_outside_a_test_neither_pass_nor_fail(flag, runs):
    flag(action())
    assert Result.load(RunFolder.find(runs)).status == "SKIP"


def test_a_forked_child_writes_a_run_of_its_own(runs):
    program = f"""
import os
from scrimmage.proposals import flag_change_needed
flag = lambda: flag_change_needed(**{action()!r}, out={str(runs)!r})
flag()
if os.fork():
    os.wait()
flag()
"""
    subprocess.run([sys.executable, "-c", program], check=True, env={})
    histories = [[event.type for event in History.load(run.path)] for run in RunFolder.under(runs)]
    assert sorted(histories, key=len) == [["run.started", *["flag.raised"] * n, "run.finished"] for n in (1, 2)]
