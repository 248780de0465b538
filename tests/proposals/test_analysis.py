"""From flags to proposals."""

import os
import shutil
from datetime import UTC, datetime

import pytest

from scrimmage.proposals import Proposals, query_flagged_changes, similar
from tests.support.flags import Run, action, enhancement, gap, tool, validate


def test_exact_match_adds_evidence_and_no_proposal(runs, analyze):
    Run(runs, action(turn_id="a"))
    [before] = analyze()
    [flag] = Run(runs, action(turn_id="b")).raised
    [after] = analyze()
    assert (after["proposal_id"], after["status"]) == (before["proposal_id"], "pending")
    assert (before["evidence"]["total_flags"], after["evidence"]["total_flags"]) == (1, 2)
    assert after["evidence"]["affected_turns"] == ["a", "b"]
    assert after["evidence"]["last_flagged"] == flag["timestamp"]


def test_a_name_matches_however_it_is_cased_or_separated(runs, analyze):
    names = ["parallel_task", "Parallel Task", "parallelTask", "PARALLEL-TASK", " parallel.task\n", "ｐarallel task"]
    Run(runs, *map(action, [*names, "c++", "c#", "検索", "翻訳"]), tool("parallel_task"))
    assert [proposal["evidence"]["total_flags"] for proposal in analyze()] == [6, 1, 1, 1, 1, 1]


def check_similar_proposals_are_linked_both_ways(runs, store, set_clock, description):
    set_clock("2025-11-01T10:00:00Z")
    Run(runs, action())
    store.analyze(runs)
    set_clock("2025-11-04T10:00:00Z")
    Run(runs, action("concurrent_task", description), action("refund", "Give money back"), gap("parallel_task"))
    assert store.analyze(runs)["linking"] == "on"
    old, new, *unrelated = store.list()
    assert (old["related_proposals"], new["related_proposals"]) == (["prop_20251104_002"], ["prop_20251101_001"])
    assert old["status"] == new["status"] == "pending"
    assert "Similar to prop_20251104_002" in old["review_notes"]
    assert "Similar to prop_20251101_001" in new["review_notes"]
    assert [proposal["related_proposals"] for proposal in unrelated] == [[], []]
    store.analyze(runs)
    assert store.list() == [old, new, *unrelated]


def test_similar_proposals_are_linked_both_ways(runs, store, set_clock, word_model):
    check_similar_proposals_are_linked_both_ways(runs, store, set_clock, "Run tasks side by side")


@pytest.mark.slow
def test_the_real_model_links_by_meaning(runs, store, set_clock):
    check_similar_proposals_are_linked_both_ways(runs, store, set_clock, "Execute multiple jobs at the same time")


def test_without_the_extra_linking_is_off_and_catches_up_later(runs, store, monkeypatch, word_model):
    Run(runs, action(), action("concurrent_task"))
    with monkeypatch.context() as patch:
        patch.setattr(similar, "find_spec", lambda name: None)
        assert store.analyze(runs)["linking"] == "off: it needs the similar extra: pip install 'scrimmage[similar]'"
    assert [len(proposal["related_proposals"]) for proposal in store.list()] == [0, 0]
    store.analyze(runs)
    assert [len(proposal["related_proposals"]) for proposal in store.list()] == [1, 1]


def test_no_match_opens_a_proposal(runs, analyze):
    Run(runs, action())
    [existing] = analyze()
    Run(runs, gap())
    before = datetime.now(UTC)
    _, new = analyze()
    assert new["proposal_id"] != existing["proposal_id"]
    assert (new["proposal_type"], new["status"], new["related_proposals"]) == ("capability_gap", "pending", [])
    assert before <= datetime.fromisoformat(new["created_at"]) <= datetime.now(UTC)


def test_evidence_is_summed_whatever_order_it_is_analysed_in(runs, analyze, set_clock):
    for day, severity, agent in ((3, "warning", "executor"), (4, "warning", "planner"), (1, "info", "planner")):
        set_clock(f"2025-11-0{day}T09:00:00Z")
        run = Run(runs)
        set_clock(f"2025-11-0{day}T10:00:00Z")
        run.flag(action(severity=severity, user_id=f"user_{day}", turn_id=f"turn_{day}"), agent)
        [proposal] = analyze()
    assert len(proposal["evidence"].pop("flags")) == 3
    assert proposal["evidence"] == {
        "total_flags": 3,
        "total_runs": 3,
        "flags_since_closed": 0,
        "severity_distribution": {"info": 1, "warning": 2, "critical": 0},
        "affected_users": ["user_1", "user_3", "user_4"],
        "affected_conversations": [],
        "affected_turns": ["turn_1", "turn_3", "turn_4"],
        "source_daemons": ["planner", "executor"],
        "first_flagged": "2025-11-01T10:00:00.000000Z",
        "last_flagged": "2025-11-04T10:00:00.000000Z",
    }


def test_a_proposal_has_every_field(runs, analyze):
    call = action()
    Run(runs, call)
    [proposal] = analyze()
    validate(proposal, "proposal")
    assert None not in [*proposal.values(), *proposal["evidence"].values()]
    assert proposal["title"] == "New action type: parallel_task"
    assert (proposal["description"], proposal["rationale"]) == (call["details"]["description"], call["rationale"])
    assert (proposal["details"], proposal["status"]) == (call["details"], "pending")
    assert proposal["suggested_documentation"]["file_path"] == "docs/parallel_task.md"


def test_a_proposal_is_stored_and_needs_its_runs_no_more(runs, store, analyze):
    Run(runs, action())
    [proposal] = analyze()
    shutil.rmtree(runs)
    assert Proposals(store.path).get(proposal["proposal_id"]) == proposal


def test_an_incompatible_policy_opens_a_second_proposal_and_marks_both(runs, analyze):
    automatic, confirmed = {"auto_complete": True, "requires_confirmation": False}, {"requires_confirmation": True}
    Run(runs, *(action(policies=policies) for policies in (automatic, confirmed, confirmed, {"blocking": True})))
    one, other = analyze()
    for proposal, rival in ((one, other), (other, one)):
        assert proposal["conflict"] and proposal["conflicts_with"] == [rival["proposal_id"]]
        assert (
            f"Conflicts with {rival['proposal_id']}: they disagree on requires_confirmation" in proposal["review_notes"]
        )
        assert (proposal["status"], proposal["evidence"]["total_flags"]) == ("pending", 2)
    assert one["details"]["suggested_policies"] == automatic | {"blocking": True}


@pytest.mark.parametrize(
    ("other", "conflicts"),
    [({"requires_confirmation": True}, [True, True]), ({"requires_confirmation": False}, [False])],
)
def test_completing_unasked_conflicts_with_asking_first(runs, analyze, other, conflicts):
    Run(runs, action(policies={"auto_complete": True}), action(policies=other))
    assert [proposal["conflict"] for proposal in analyze()] == conflicts


def test_a_policy_that_a_later_flag_added_can_be_disputed(runs, analyze):
    for policies in (None, {"blocking": True}, {"blocking": False}):
        Run(runs, action(policies=policies))
        proposals = analyze()
    assert [(proposal["evidence"]["total_flags"], proposal["conflict"]) for proposal in proposals] == [
        (2, True),
        (1, True),
    ]


@pytest.mark.parametrize(("flags", "subjects"), [(100, 20), (1000, 1000)], ids=["100 flags", "1000 flags"])
def test_many_flags_lose_nothing(runs, analyze, flags, subjects):
    run = Run(runs, *(tool(f"tool_{n % subjects}", turn_id=f"turn_{n // 2}") for n in range(flags)))
    proposals = analyze()
    assert len({proposal["proposal_id"] for proposal in proposals}) == len(proposals) == subjects
    assert proposals[-1]["proposal_id"].endswith(f"_{subjects:03}")
    for number, proposal in enumerate(proposals):
        assert [piece["flag"] for piece in proposal["evidence"]["flags"]] == run.raised[number::subjects]
        assert proposal["evidence"]["total_flags"] == len(proposal["evidence"]["affected_turns"]) == flags // subjects


def test_suggested_documentation_reaches_the_proposal(runs, analyze):
    documentation = {"file_path": "manual/parallel.md", "sections": ["Overview", "Use Cases", "Policies", "Limits"]}
    Run(runs, action(), action(suggested_documentation=documentation))
    assert analyze()[0]["suggested_documentation"] == documentation


def test_three_turns_make_one_proposal(runs, analyze):
    Run(runs, *(action(turn_id=f"turn_{n}", user_id=f"user_{n}") for n in range(3)))
    assert len(query_flagged_changes(runs)) == 3
    [evidence] = [proposal["evidence"] for proposal in analyze()]
    assert (evidence["total_flags"], evidence["affected_turns"]) == (3, ["turn_0", "turn_1", "turn_2"])
    assert evidence["affected_users"] == ["user_0", "user_1", "user_2"]


def test_each_type_gets_a_proposal_of_its_own(runs, analyze):
    calls = [action("search"), tool("search"), enhancement("search"), gap("search")]
    Run(runs, *calls)
    assert [(p["proposal_type"], p["details"]) for p in analyze()] == [(c["flag_type"], c["details"]) for c in calls]


def test_analysing_again_counts_only_what_is_new(runs, store, analyze):
    run = Run(runs, action())
    first = analyze()
    assert analyze() == first
    run.flag(action())
    outcome = store.analyze(runs, runs, run.path, link=False)
    assert (outcome["new_flags"], outcome["created"], outcome["updated"]) == (1, [], [first[0]["proposal_id"]])
    assert [proposal["evidence"]["total_flags"] for proposal in store.list()] == [2]


def test_a_moved_or_copied_run_is_the_same_and_a_new_one_in_its_place_is_not(runs, analyze):
    run = Run(runs, action())
    analyze()
    moved = run.path.rename(runs / os.fsdecode(b"caf\xe9"))
    assert [piece["dir"] for piece in analyze()[0]["evidence"]["flags"]] == [str(moved.resolve())]
    shutil.copytree(moved, runs / "copy")
    Run(runs, action()).path.rename(run.path)
    assert analyze()[0]["evidence"]["total_flags"] == 2


def test_a_malformed_flag_is_skipped_and_reported(runs, store, caplog):
    run = Run(runs, action())
    run.log.add("flag.raised", run.raised[0] | {"details": {}, "timestamp": "noon"}, source="file")
    with (run.path / "history.jsonl").open("a") as file:
        file.write('{"type":"flag.raised", oops}\n')
    run.flag(tool())
    malformed, damaged = store.analyze(runs, link=False)["skipped"]
    assert malformed["where"].endswith("history.jsonl:3") and damaged["where"].endswith("history.jsonl:4")
    assert "timestamp must be an ISO 8601 time; details.action_type_name is missing" in malformed["reason"]
    assert len(store.list()) == len(query_flagged_changes(runs)) == 2
    assert len(caplog.records) == 2


def test_ranking_is_by_blocking_then_runs_then_flags(runs, analyze):
    Run(runs, tool("once"), *[tool("often")] * 5, tool("widely"), tool("blocking", severity="critical"))
    Run(runs, tool("widely"))
    assert [proposal["details"]["tool_name"] for proposal in analyze()] == ["blocking", "widely", "often", "once"]


def test_an_agents_own_words_replace_those_of_an_automatic_flag(runs, analyze):
    run = Run(runs)
    run.flagger.missing_tool(run.log.add("tool.called", {"tool": "PdfAnalyzer", "args": "not JSON"}, agent="executor"))
    assert analyze()[0]["description"].startswith("Not stated")
    run.flag(tool())
    assert [proposal["description"] for proposal in analyze()] == [tool()["details"]["tool_purpose"]]
