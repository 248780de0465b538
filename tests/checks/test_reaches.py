"""`reaches`, on runs that are written and not made."""

import json
import textwrap

import pytest

from scrimmage.checks.registry import Rule
from scrimmage.history.flow.reach import direct_pairs
from scrimmage.spec import SpecError, read
from tests.support.written_runs import Run

PROSE = (
    "Honey bees tell each other where flowers are. In other words, they dance: the angle of the run gives the "
    'direction, and its length gives the distance.\nThe "waggle" was decoded in München, where the hives had glass '
    "walls, so that every forager could be marked with paint and watched for days on end."
)
REACT = "Thought: I now can give a great answer\nFinal Answer: FACTS"
HAND_OVERS = {
    "alone": ("FACTS", "FACTS", "pass"),
    "after a label": ("FACTS", "Notes: FACTS\nWrite it up.", "pass"),
    "in a sentence": ("FACTS", "Write from FACTS in 100 words", "pass"),
    "at the end": ("cats", "Write about cats", "pass"),
    "in tags": ("ok", "<notes>ok</notes>", "pass"),
    "a number": ("7", "Count: 7", "pass"),
    "escaped twice": (PROSE, json.dumps(json.dumps({"notes": PROSE})), "pass"),
    "a repr": ("Zoë's\nnotes", ascii(["Zoë's\nnotes"]), "pass"),
    "wrapped": (PROSE, textwrap.indent(textwrap.fill(PROSE, 30), "│ "), "pass"),
    "cut short": (PROSE, f"Notes: {PROSE[:22]}...", "pass"),
    "its tail": (PROSE, PROSE[-70:], "pass"),
    "a field": ('{"topic": "FACTS", "sure": true}', "Topic is FACTS", "pass"),
    "an item": ("wasps, hornets", "Look up hornets", "pass"),
    "a final answer": (REACT, "Context:\nFACTS", "pass"),
    "from code": ('<code>\nfinal_answer("FACTS")\n</code>', "Observation:\nFACTS", "pass"),
    "an argument": ('scout(task="PLAN")', "Task:\nPLAN\n---", "pass"),
    "no spaces": ("蜜蜂用舞蹈交流", json.dumps("资料蜜蜂用舞蹈交流请总结"), "pass"),
    "a mark": ("A note zqabcde.", "Open notes_ZQABCDE.md", "pass"),
    "cut": ("FACTS", "Write it up.", "fail"),
    "only its label": ("FACTS", "FACTS:\n\nWrite it up.", "fail"),
    "another case": ("PLAN", "Write a plan", "fail"),
    "inside a word": ("PLAN", "Write about PLANETS", "fail"),
    "only its key": ('{"topic": "FACTS"}', '{"topic": ""}', "fail"),
    "only its formula": (REACT, "Begin with\nThought: I now can give a great answer", "fail"),
    "a common phrase": (PROSE, "Be brief. In other words, write little.", "fail"),
    "a function's name": ('print("FACTS")', 'End with\nprint("the answer")', "fail"),
    "an aside": (f"{PROSE} (see above)", "Be brief (see above).", "fail"),
    "another mark": ("A note zqabcde.", "A note zqfghij.", "fail"),
    "the task": ("about bees", "Tell me about bees", "unknown"),
    "a heading": ("FACTS", "## FACTS\n\nWrite it up.", "unknown"),
    "the program's word": ("PLAN", "Follow the PLAN.", "unknown"),
    "no words": ("", "Write it up.", "unknown"),
}


def judged(history, sender="researcher", to="writer", **more):
    return read(Rule, {"reaches": {"from": sender, "to": to, **more}}).apply(history)


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path / "run")


@pytest.mark.parametrize(("said", "told", "outcome"), HAND_OVERS.values(), ids=HAND_OVERS)
def test_words_are_followed_through_what_programs_do_to_them(run, said, told, outcome):
    run.ask("researcher", "Tell me about bees", say=said, system="Gather facts. I now can give a great answer")
    history = run.ask("writer", told, say="TEXT").end()
    assert judged(history).outcome == outcome, judged(history)
    assert (("researcher", "writer") in direct_pairs(history)) == (outcome == "pass")


@pytest.mark.parametrize(
    ("system", "outcome"), [("Write from:\nthe sky is blue", "pass"), ("You know that the sky is blue.", "unknown")]
)
def test_a_system_prompt_may_be_filled_in_or_have_the_words_anyway(run, system, outcome):
    history = run.ask("researcher", "go", say="the sky is blue").ask("writer", "go", system=system).end()
    assert judged(history).outcome == outcome


def test_an_answer_that_a_system_prompt_suggested_can_be_followed(run):
    history = run.ask("judge", "go", say="APPROVE", system="Say APPROVE or REJECT").end(stdout="verdict: APPROVE\n")
    assert judged(history, "judge", "stdout").outcome == "pass"


def test_work_is_carried_on_and_a_failure_says_how_far(run):
    run.ask("researcher", "go", say="FACTS").ask("writer", "FACTS", say="DRAFT").ask("editor", "DRAFT", say="FINAL")
    history = run.ask("critic", "go", say="NOTES").end(stdout="FINAL\n")
    assert judged(history, to=["editor", "stdout"]).outcome == "pass"
    assert direct_pairs(history) == [("researcher", "writer"), ("writer", "editor"), ("editor", "stdout")]
    assert "reached editor only by way of other agents" in judged(history, to="editor", directly=True).message
    lost = judged(history, to=["writer", "critic"])
    assert lost.message == 'the work of researcher did not reach critic; "FACTS" got to writer, editor and stdout'
    assert [history.at(seq).agent for seq in lost.events] == ["researcher", "critic"]
    assert "made its last request before editor had a reply" in judged(history, "editor", "writer").message
    assert judged(history, to="writter").message == "writter never asked a model; did you mean writer?"


def test_a_repeated_mark_is_no_direct_hand_over(run):
    run.ask("researcher", "go", say="Note zqaaaaa").ask("writer", "Note zqaaaaa", say="Note zqbbbbb zqaaaaa")
    history = run.end(stdout="Note zqbbbbb zqaaaaa\n" * 2)
    assert direct_pairs(history) == [("researcher", "writer"), ("writer", "stdout")]


def test_two_agents_that_say_the_same_cannot_be_told_apart(run):
    history = run.ask("researcher", "a", say="DONE").ask("analyst", "b", say="DONE").ask("writer", "DONE").end()
    verdict = judged(history)
    assert verdict.outcome == "unknown"
    assert verdict.message.endswith('researcher and analyst both said "DONE"; give them different replies')
    assert direct_pairs(history) == []


def test_words_that_an_agent_only_repeats_are_still_the_first_agents(run):
    history = run.ask("writer", "go", say="DRAFT").ask("editor", "DRAFT", say="DRAFT").end(stdout="DRAFT")
    assert judged(history, "writer", "stdout").outcome == "pass"
    assert judged(history, "writer", "stdout", directly=True).outcome == "unknown"
    assert judged(history, "editor", "stdout").outcome == "unknown"


def test_every_agent_that_fits_a_glob_needs_a_partner(run):
    history = run.ask("scout-1", "a", say="NORTH").ask("scout-2", "b", say="SOUTH").ask("writer", "NORTH").end()
    assert judged(history, "scout-1", "w*").outcome == "pass"
    assert judged(history, "scout-*").message.startswith("the work of scout-2 did not reach writer")
    assert judged(history, "spy-*").outcome == "fail"
    assert judged(history, "w*", "writ*").outcome != "pass"


def test_replies_are_counted(run):
    run.ask("researcher", "a", say="NORTH").ask("researcher", "b", say="SOUTH").ask("researcher", "c", say="EAST")
    history = run.ask("writer", "NORTH\nEAST").end()
    assert judged(history, directly=True, replies=2).outcome == "pass"
    lost = judged(history, directly=True, replies=3)
    assert lost.message == "only 2 of the replies of researcher reached writer, and not 3" and len(lost.events) == 1


def test_the_users_words_are_followed_too(run):
    run.log.add("step.started", {"step": "1", "do": "http", "request": {"json": {"id": "u", "text": "Where is it?"}}})
    history = run.ask("router", 'He asks: "where is it"', say="LATE").ask("clerk", "LATE").ask("cook", "go").end()
    assert judged(history, "user", ["router", "clerk"]).outcome == "pass"
    assert judged(history, "user", "clerk", directly=True).outcome == "fail"
    assert judged(history, "user", "maid").message.startswith("maid never asked a model")
    assert judged(history, "user", "cook").message.endswith('did not reach cook; "Where is it?" got to router')


def test_what_the_run_cannot_show_is_unknown(run):
    history = run.ask("researcher", "go", say="FACTS").end()
    assert judged(history, "user", "researcher").outcome == "unknown"
    assert judged(history, to={"host": "chat.test"}).outcome == "unknown"
    assert judged(history, to="out.md").message.endswith("for a file, write {file: out.md}")


def test_a_rule_that_cannot_mean_anything_is_refused():
    for settings, fix in [({"from": "a", "to": []}, "name an agent"), ({"from": "stdout", "to": "a"}, "swap")]:
        with pytest.raises(SpecError, match=fix):
            read(Rule, {"reaches": settings})
