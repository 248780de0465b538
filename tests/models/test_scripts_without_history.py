"""Entries for programs whose requests look alike: `when` with `user` and `tools`, and `in_order`."""

import json
from contextlib import ExitStack

import pytest

from scrimmage.scenario.script import Script
from scrimmage.spec import SpecError, dump, read
from tests.support.gateway import from_yaml, result_of, serving
from tests.support.table import puppet_scenarios

COUNTING = "'*': [{in_order: true, steps: [one, two, three]}]"


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda *texts, **options: stack.enter_context(serving(tmp_path, *texts, **options))


def offering(*names):
    return [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in names]


def said(text):
    return {"role": "assistant", "content": text}


def test_when_reads_the_first_user_text_and_its_groups(serve):
    gateway = serve(r"""
        main:
          - when: {user: {regex: 'Topic: (?P<topic>\w+)'}, regex: 'in (?P<tongue>\w+)'}
            steps: ["${topic} in ${tongue}"]
          - {when: {user: Topic}, steps: [first, second]}
    """)
    assert gateway.say("Topic: bees") == "first"
    assert gateway.say("Topic: bees", said("first"), "more") == "second"
    assert gateway.say("Topic: bees", said("first"), "more", said("second"), "in Dutch") == "bees in Dutch"
    assert gateway.chat("Hello", said("hm"), "Topic: bees")["message"].splitlines()[2:] == [
        "  the first user text: 'Hello'",
        """  the nearest entry: `when: {"user": "Topic"}`, but the first user text does not contain 'Topic'""",
    ]


def test_when_reads_the_tools_on_offer(serve):
    gateway = serve("""
        main:
          - {when: {tools: [search, fetch]}, steps: [{call: search}]}
          - {when: {contains: hurry, tools: [search]}, steps: [ok, hurried]}
          - {when: {tools: [save]}, steps: [ok, saved]}
          - {when: {tools: []}, steps: [summary]}
    """)
    both = offering("fetch", "search", "other")
    search = gateway.chat("go", tools=both)
    assert gateway.say("go", search, *result_of(search)) == "summary"
    assert "ran out after reply 1" in gateway.chat("go", search, *result_of(search), tools=both)["message"]
    assert gateway.say("hurry", said("ok"), "and?", tools=offering("search")) == "hurried"
    assert gateway.say("hurry", said("ok"), "and?", tools=offering("save")) == "saved"
    assert "does not offer fetch (it offers search)" in gateway.chat("go", tools=offering("search"))["message"]


def test_the_new_keys_are_written_as_they_were_read():
    script = from_yaml(Script, "[{when: {tools: []}, in_order: true, steps: [a]}, {when: x, steps: [b]}]")
    assert read(Script, dump(script)) == script
    assert dump(script)[0]["when"] == {"tools": []}
    with pytest.raises(SpecError, match="in_order counts the replies under steps, and this entry has improvise"):
        from_yaml(Script, "[{in_order: true, improvise: true}]")
    with pytest.raises(SpecError, match="list the replies under steps"):
        from_yaml(Script, "[{in_order: [a, b]}]")


def test_in_order_moves_on_at_each_request_and_counts_for_each_agent(serve):
    gateway = serve(COUNTING)
    assert [gateway.say("same", agent=agent) for agent in "aaba"] == ["one", "two", "one", "three"]
    assert "it answers in order, and ran out after reply 3" in gateway.chat("same", agent="a")["message"]


def test_in_order_counts_only_what_fits_and_then_leaves_it_to_the_next_entry(serve):
    gateway = serve("main: [{when: ledger, in_order: true, times: 2, steps: [one, two]}, other]")
    asked = ["ledger", "plan", "ledger", "ledger", "ledger", "ledger"]
    assert list(map(gateway.say, asked)) == ["one", "other", "two", "one", "two", "other"]


@pytest.mark.parametrize("fault", ["http", "empty", "truncate", "decline", "stream_error"])
@pytest.mark.parametrize("retry", [["b"], ["b", "That was no JSON."]])
def test_a_retry_gets_the_reply_that_it_missed_whoever_asks_meanwhile(serve, fault, retry):
    gateway = serve(COUNTING, faults=[{"do": fault, "call": 2}])
    assert gateway.say("a") == "one"
    gateway.chat("b")
    assert [gateway.say("c"), gateway.say(*retry)] == ["three", "two"]
    assert "ran out" in gateway.chat(*retry)["message"]


def test_a_run_that_never_ends_is_told_that_its_script_repeats_itself(project):
    looping = """
do: |
  while ask('reviewer', 'Review add') != 'APPROVE': pass
max_requests: 5
script: {main: [{steps: [REJECT, APPROVE]}]}
expected: {}
"""
    retried = looping.replace("while ", "").replace(": pass", "") + "faults: [{do: truncate, call: 1}]"
    retried = retried.replace("!= 'APPROVE'", "; ask('reviewer', 'Review add')")
    outcome = project.run(puppet_scenarios({"looping": looping, "retried": retried}))
    [hint] = outcome.tests["looping"]["warnings"]
    assert outcome.tests["looping"]["status"] == "FAIL"
    assert "kept repeating its first reply" in hint and "add `in_order: true`" in hint
    assert "repeating" not in json.dumps(outcome.tests["retried"]["warnings"])
