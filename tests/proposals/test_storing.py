"""Proposals that were written elsewhere."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from scrimmage.errors import UsageError
from scrimmage.proposals import Proposals, store_proposal
from tests.support.flags import Run, action, tool

WRITTEN = {
    "proposal_type": "new_action_type",
    "title": "Fan out",
    "description": "Searches should run side by side",
    "rationale": "Users wait",
    "details": {"action_type_name": "parallel_task", "ticket": {"number": 7}},
    "evidence": {
        "total_flags": 2,
        "severity_distribution": {"info": 2},
        "affected_users": ["ann"],
        "first_flagged": "2025-11-01T09:00:00+01:00",
        "last_flagged": "2025-11-02T08:00:00Z",
    },
    "suggested_documentation": {"file_path": "docs/fan.md"},
    "status": "pending",
    "created_at": "2025-11-04T10:00:00Z",
    "created_by": "night shift",
    "owner": "équipe 3",
}


def bare(name="pdf", **fields):
    return {"proposal_type": "new_tool", "details": {"tool_name": name}, **fields}


def test_it_gets_an_id_and_comes_back_unchanged(store):
    stored = store_proposal(WRITTEN, store.path)
    assert re.fullmatch(r"prop_\d{8}_001", stored["proposal_id"])
    assert {key: stored[key] for key in WRITTEN} == WRITTEN
    assert store.list("pending") == [stored] == [store.get(stored["proposal_id"])]


@pytest.mark.parametrize(
    ("proposal", "totals"), [(WRITTEN, "2 flags (2 info), from 2025-11-01 08:00"), (bare(), "0 flags.")]
)
def test_a_person_can_review_it_with_the_commands(project, monkeypatch, proposal, totals):
    monkeypatch.chdir(project.path)
    stored = store_proposal(proposal)
    id = stored["proposal_id"]
    assert stored["title"] in project.scrimmage("proposals", "list").stdout
    assert project.scrimmage("proposals", "approve", id, "--by", "bo").code == 0
    shown = project.scrimmage("proposals", "show", id).stdout
    assert totals in shown and "Approved by bo" in shown


def test_later_flags_add_to_its_evidence(store, runs, analyze):
    store.store(WRITTEN)
    [flag] = Run(runs, action("Parallel Task", severity="warning", user_id="bo", turn_id="t")).raised
    [proposal] = analyze()
    evidence = proposal["evidence"]
    assert (proposal["title"], evidence["total_flags"]) == ("Fan out", 3)
    assert evidence["severity_distribution"] == {"info": 2, "warning": 1, "critical": 0}
    assert (evidence["affected_users"], evidence["affected_turns"]) == (["ann", "bo"], ["t"])
    assert evidence["first_flagged"] == WRITTEN["evidence"]["first_flagged"]
    assert evidence["last_flagged"] == flag["timestamp"]


def test_analysed_proposals_move_to_another_file_whole_and_no_flag_counts_twice(store, runs, analyze, tmp_path):
    run = Run(runs, action(policies={"blocking": True}), action(policies={"blocking": False}), tool(), tool())
    store.reject(analyze()[0]["proposal_id"], by="bo", notes="no")
    other = Proposals(tmp_path / "other.db")
    for proposal in store.list():
        other.store(proposal)
    assert other.list() == store.list()
    run.flag(tool())
    assert other.analyze(runs, link=False)["new_flags"] == 1
    assert other.list() == analyze()


def test_an_id_of_its_own_is_kept_and_never_given_out_again(store, set_clock):
    set_clock("2025-11-04T10:00:00Z")
    own = bare(proposal_id="prop_20251104_002")
    assert store.store(own)["proposal_id"] == "prop_20251104_002"
    assert store.store(bare("ocr"))["proposal_id"] == "prop_20251104_003"
    approved = store.approve("prop_20251104_002", by="bo")
    assert store.store(own) == store.store(approved) == approved
    with pytest.raises(UsageError, match="has another with the id prop_20251104_002"):
        store.store(own | {"title": "Something else"})
    assert store.list("approved") == [approved]


def test_it_is_linked_to_its_rivals_and_namesakes_and_to_those_that_it_names(store):
    def with_policy(value):
        details = {"action_type_name": "parallel_task", "suggested_policies": {"blocking": value}}
        return store.store(WRITTEN | {"details": details})["proposal_id"]

    first, rival, namesake = with_policy(True), with_policy(False), with_policy(True)
    related = store.store(bare(related_proposals=[first, "prop_20200101_009"]))
    proposal = store.get(first)
    assert (proposal["conflict"], proposal["conflicts_with"]) == (True, [rival])
    assert proposal["related_proposals"] == [namesake, related["proposal_id"]]
    assert related["related_proposals"] == [first, "prop_20200101_009"]


def test_what_came_back_can_be_stored_again_whatever_has_happened_since(store, runs, analyze):
    copies = [store.store(bare())]
    id = copies[0]["proposal_id"]
    store.store(bare())
    copies.append(store.get(id))
    Run(runs, tool("pdf"))
    analyze()
    copies += [store.get(id), store.approve(id, by="ann")]
    before = store.list()
    assert before[-1]["evidence"]["total_flags"] == 1
    assert [store.store(copy) for copy in copies] == [copies[-1]] * 4
    assert store.list() == before


@pytest.mark.parametrize(
    "edit",
    [
        {"title": "Another"},
        {"details": {"tool_name": "csv"}},
        {"status": "approved", "reviewed_by": "ann"},
        {"review_notes": "Mine."},
        {"related_proposals": ["prop_20200101_001"]},
        {"evidence": {"total_flags": 3}},
    ],
)
def test_an_edited_copy_is_refused_and_not_dropped(store, edit):
    stored = store.store(bare())
    with pytest.raises(UsageError, match="has another with the id"):
        store.store(stored | edit)


def test_ten_at_once_get_ten_ids(store):
    with ThreadPoolExecutor(10) as pool:
        stored = list(pool.map(lambda number: store.store(bare(f"tool_{number}")), range(10)))
    assert len({proposal["proposal_id"] for proposal in stored}) == len(store.list()) == 10


@pytest.mark.parametrize(
    ("proposal", "message"),
    [
        ([], "it must be a map, not list"),
        ({}, "proposal_type is missing; details is missing"),
        (bare(" "), "details.tool_name is missing"),
        (bare(proposal_id="7"), "proposal_id must be like prop_"),
        (bare(status="approved"), "reviewed_by is missing"),
        (bare(created_at="today"), "created_at must be an ISO 8601 time"),
        (bare(evidence={"total_flags": -1}), "evidence.total_flags must be a whole number"),
        (bare(evidence={"flags": [{"run": "r"}]}), "evidence.flags[0]: flag is missing"),
        (bare(owner=object()), "it must be JSON data"),
    ],
)
def test_each_mistake_is_named_and_nothing_is_written(store, proposal, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        store.store(proposal)
    assert not store.path.exists()
