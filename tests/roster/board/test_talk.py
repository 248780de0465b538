"""Mail, documents and votes."""

import pytest


def test_mentions_and_direct_messages_reach_only_their_inboxes(table):
    t = table()
    assert t.ann("send_message", text="@bob, @bob and @rita. Not @nobody, x@lead, or me, @ann")["to"] == ["bob", "rita"]
    assert t.ann("send_message", text="@all hello")["to"] == ["lead", "bob", "rita"]
    t.ann("send_message", text="secret, @rita", to="bob")
    assert [len(t.inbox(name)) for name in ("lead", "ann", "bob", "rita")] == [1, 0, 3, 2]
    assert [message["id"] for message in t.rita("read_channel")["messages"]] == [1, 2]
    assert [message["id"] for message in t.rita("read_channel", limit=1)["messages"]] == [2]
    assert "did you mean bob?" in t.refusal("ann", "send_message", text="x", to="bbo")


def test_mail_stays_until_it_is_acknowledged_and_is_read_once(table):
    t = table()
    first = t.ann("send_message", text="one", to="bob")["id"]
    assert t.bob("read_inbox") == t.bob("read_inbox") != {"messages": []}
    t.ann("send_message", text="two", to="bob")
    assert t.bob("ack_inbox", until=first) == {"left": 1}
    assert t.inbox("bob") == ["two"]
    assert [event.data["id"] for event in t.history.of("message.read")] == [first]


@pytest.mark.parametrize(("do", "copies"), [("drop_message", 0), ("duplicate_message", 2)])
def test_a_fault_drops_or_duplicates_a_message_that_is_logged_once(table, do, copies):
    t = table(faults=[{"do": do}])
    t.ann("send_message", text="x", to="bob")
    assert (t.inbox("bob"), len(t.seen("message.sent"))) == (["x"] * copies, 1)


def test_documents_refuse_a_write_over_an_unseen_one(table):
    t = table()
    t.ann("write_document", name="../notes", text="a", version=0)
    t.bob("write_document", name="../notes", text="b", append=True)
    assert "is at version 2, not 1" in t.refusal("ann", "write_document", name="../notes", text="c", version=1)
    assert t.rita("read_document", name="../notes") == {"name": "../notes", "version": 2, "text": "ab"}
    assert t.rita("list_documents") == {"documents": ["../notes"]}


def poll(t, ballots, **settings):
    vote = t.lead("open_vote", question="Which?", options=["x", "y", "z"], **settings)
    for agent, choice in zip(["ann", "bob", "rita", "lead"], ballots, strict=False):
        vote = t.board.apply(agent, "cast_vote", {"vote_id": vote["id"], "choice": choice})
    return vote["state"], vote["winner"]


@pytest.mark.parametrize(
    ("ballots", "settings", "result"),
    [
        ("yyy", {}, ("open", None)),
        ("yyxz", {}, ("decided", "y")),
        ("zyzy", {}, ("decided", "y")),
        ("yy", {"quorum": 2}, ("decided", "y")),
        ("yyxz", {"rule": "majority"}, ("undecided", None)),
        ("yyxy", {"rule": "majority"}, ("decided", "y")),
        ("yxx", {"rule": "majority", "quorum": 2}, ("decided", "x")),
        ("yyyx", {"rule": "unanimous"}, ("undecided", None)),
        ("zzzz", {"rule": "unanimous"}, ("decided", "z")),
    ],
)
def test_counting(table, ballots, settings, result):
    assert poll(table(), ballots, **settings) == result


def test_chance_breaks_ties_alike_for_one_seed(table):
    one, other = ([poll(t, "zyzy", tie="random")[1] for _ in range(12)] for t in (table(), table()))
    assert one == other and set(one) == {"y", "z"}


def test_the_creator_breaks_a_tie_between_the_leaders(table):
    t = table()
    assert poll(t, "zyzy", tie="creator") == ("tied", None)
    assert "is tied" in t.refusal("ann", "cast_vote", vote_id="vote-1", choice="z")
    assert "not one of y, z" in t.refusal("lead", "cast_vote", vote_id="vote-1", choice="x")
    assert t.lead("cast_vote", vote_id="vote-1", choice="z")["winner"] == "z"


def test_a_second_ballot_replaces_the_first_and_a_vote_expires(table):
    t = table()
    poll(t, "x", expires_in=10, quorum=2)
    assert t.ann("cast_vote", vote_id="vote-1", choice="y")["ballots"] == {"ann": "y"}
    t.wait(10)
    assert "is expired" in t.refusal("bob", "cast_vote", vote_id="vote-1", choice="y")


def test_a_vote_does_not_wait_for_an_agent_that_left(table):
    t = table()
    poll(t, "yyy")
    t.lead("leave_team")
    assert t.ann("read_vote", vote_id="vote-1")["winner"] == "y"
