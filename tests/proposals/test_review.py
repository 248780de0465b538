"""Deciding on proposals, and reading them."""

import pytest

from scrimmage.errors import UsageError
from scrimmage.proposals.text import alerts, markdown, table
from tests.support.flags import Run, action, tool, validate

PR = "https://example.com/pull/7"


@pytest.fixture
def id(runs, analyze):
    Run(runs, action())
    [proposal] = analyze()
    assert proposal["status"] == "pending" and "reviewed_by" not in proposal
    return proposal["proposal_id"]


def test_pending_to_approved(store, id, set_clock):
    set_clock("2025-11-05T08:00:00Z")
    approved = store.approve(id, by="maintainer", notes="Worth a sprint")
    validate(approved, "proposal")
    assert (approved["reviewed_by"], approved["reviewed_at"]) == ("maintainer", "2025-11-05T08:00:00.000000Z")
    assert approved["review_notes"] == "Approved by maintainer: Worth a sprint"
    assert (approved["status"], approved["implementation_status"]) == ("approved", "ready")
    assert store.list("approved") == [approved]


def test_pending_to_rejected(store, id, set_clock):
    with pytest.raises(UsageError, match="needs notes that say why"):
        store.reject(id, by="maintainer", notes=" ")
    set_clock("2025-11-05T08:00:00Z")
    rejected = store.reject(id, by="maintainer", notes="Too costly")
    assert (rejected["status"], rejected["archived"]) == ("rejected", True)
    assert (rejected["reviewed_by"], rejected["reviewed_at"]) == ("maintainer", "2025-11-05T08:00:00.000000Z")
    assert "Too costly" in rejected["review_notes"]
    assert (store.list("pending"), store.list("rejected")) == ([], [rejected])


def test_approved_to_implemented_tells_related_proposals(runs, store, id, word_model):
    Run(runs, action("concurrent_task"))
    [related] = store.analyze(runs)["created"]
    store.approve(id, by="maintainer")
    done = store.implement(id, by="developer", pr=PR)
    validate(done, "proposal")
    assert (done["status"], done["implementation_status"], done["archived"]) == ("implemented", "completed", True)
    assert (done["implementation_pr"], done["implemented_by"], done["reviewed_by"]) == (PR, "developer", "maintainer")
    assert f"{id} was implemented by developer in {PR}." in store.get(related)["review_notes"]
    assert store.get(related)["status"] == "pending"


def move(store, id, name):
    return getattr(store, name)(id, by="maintainer", notes="Because", **({"pr": PR} if name == "implement" else {}))


@pytest.mark.parametrize(
    ("path", "illegal"),
    [
        ([], ["implement"]),
        (["approve"], ["approve", "reject"]),
        (["reject"], ["approve", "reject", "implement"]),
        (["approve", "implement"], ["approve", "reject", "implement"]),
    ],
)
def test_only_legal_moves_are_made(store, id, path, illegal):
    for name in path:
        move(store, id, name)
    before = store.get(id)
    for name in illegal:
        with pytest.raises(UsageError, match=f"is {before['status']}, and only a proposal that is"):
            move(store, id, name)
    assert store.get(id) == before


@pytest.mark.parametrize("path", [["reject"], ["approve", "implement"]])
def test_new_evidence_for_a_closed_proposal_is_shown_and_does_not_reopen_it(runs, store, id, analyze, path):
    closed = [move(store, id, name) for name in path][-1]
    Run(runs, action(severity="critical"), action())
    [proposal] = analyze()
    assert (proposal["status"], proposal["evidence"]["total_flags"]) == (closed["status"], 3)
    assert f"{id} has 2 flags since it was {closed['status']}" in markdown(proposal, "report.html")


def test_a_conflict_is_in_front_of_the_user_until_one_side_is_rejected(runs, store, analyze):
    Run(runs, action(policies={"blocking": True}), action(policies={"blocking": False}))
    one, other = [proposal["proposal_id"] for proposal in analyze()]
    assert f"Conflict: {one} and {other}" in next(alerts(store.approve(one, by="maintainer")))
    store.reject(other, by="maintainer", notes="It must block")
    assert [list(alerts(proposal)) for proposal in store.list()] == [[], []]


def test_an_unknown_id_gets_the_nearest(store, id):
    with pytest.raises(UsageError, match=f"did you mean {id}"):
        store.approve(id[:-1], by="maintainer")


def test_what_an_agent_wrote_stays_text(runs, analyze):
    Run(runs, tool("a|b \x1b[2J<img src=x>", rationale="# Big\n[click](x) @team `code` _hi_ snake_case"))
    proposals = analyze()
    page = markdown(proposals[0], "my page.html")
    assert page.startswith(r"# New tool: a\|b \\x1b\[2J\<img src=x\>")
    assert "\n\\# Big \\[click\\](x) @\u2060team \\`code\\` \\_hi\\_ snake_case\n" in page
    assert f"(my%20page.html#run={proposals[0]['evidence']['flags'][0]['run']}&event=2)" in page
    assert "\x1b" not in page + table(proposals)
