"""Whose a source's events are, which records it takes, and what two sources make of one record."""

import json

import pytest

from scrimmage.scenario.sources import EventSource
from scrimmage.sources.files import FileSource
from scrimmage.sources.mapping import reports, to_events
from tests.support.table import Case, check_case, run_table

CASES = {
    "two patterns": Case(
        """
        run: echo DONE
        events: [{stdout: {DONE: said}}, {stdout: {^D: [said, more]}, agent: lead}]
        expected: {events: [{type: said, count: 1}, {type: more, agent: lead}]}"""
    ),
    "two tasks in one line": Case(
        """
        run: echo started a and b
        events: [{stdout: {'started (?P<task>.)': task.started}}, {stdout: {'and (?P<task>.)': task.started}}]
        expected: {events: [{type: task.started, task: a}, {type: task.started, task: b}]}"""
    ),
    "one file": Case(
        """
        run: |
          echo '{"type": "task.started", "task": "t"}' > e.jsonl
          echo '{"type": "verdict", "ok": true}' >> e.jsonl
          echo '{"type": "verdict", "ok": false}' >> e.jsonl
        events:
          - {file: e.jsonl, rename: {verdict: []}}
          - {file: "*.jsonl", agent: critic, when: {data: {ok: true}}, rename: {verdict: review.approved}}
          - {file: ./e.jsonl, agent: ann, when: task.*}
        expected:
          events:
            - {type: task.started, count: 1}
            - {type: task.started, agent: ann}
            - {type: review.approved, agent: critic, count: 1}"""
    ),
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    yield from run_table(tmp_path_factory, "strict: true", CASES)


@pytest.mark.parametrize("name", CASES)
def test_case(outcome, name):
    check_case(outcome, name, CASES[name])


def test_a_records_own_agent_comes_before_the_sources_and_that_before_the_process():
    source = EventSource(file="x", agent="lead")
    assert to_events(source, {"type": "a", "agent": "ann"})[0].agent == "ann"
    assert reports(source, ["a"], {}, "main")[0].agent == "lead"


@pytest.mark.parametrize(("mode", "type"), [("NONE", "review.approved"), ("TEST_FAILURE", "review.rejected")])
def test_a_trigger_that_is_mapped_to_a_rejection_may_accept(mode, type):
    source = EventSource(file="x", rename={"trigger": ["review.rejected"]})
    trigger = {"cycle_iteration": 1, "exhaustion_mode": mode}
    assert to_events(source, {"type": "trigger", **trigger})[0].type == type
    assert reports(source, ["review.rejected"], trigger)[0].type == type
    assert to_events(source, {"type": "review.rejected", **trigger})[0].type == "review.rejected"


def test_a_file_that_the_later_source_finds_first_is_read_for_both(tmp_path):
    peers = []
    for type in ("type", "kind"):
        peers.append(FileSource(EventSource(file="e", type=type), "e", tmp_path, pytest.fail, peers=peers))
    (tmp_path / "e").write_text(json.dumps({"type": "a", "kind": "b"}) + "\n" + json.dumps({"kind": "c"}) + "\n")
    assert [report.type for _, report in peers[1].read()[0]] == ["a", "b", "c"]
    assert peers[0].read() == []
    for peer in peers:
        peer.close()
