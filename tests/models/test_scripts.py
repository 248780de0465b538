import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from scrimmage.scenario.script import Script
from scrimmage.spec import SpecError, dump, read
from tests.support.conversations import USER, function_call, output, responses
from tests.support.gateway import from_yaml, result_of, serving

BUILD = """
"*":
  - when: {regex: 'BUILD (?P<task>\\w+)'}
    steps:
      - {call: write, args: {path: "${task}.py"}}
      - {call: test, args: {path: "${task}.py"}}
      - built ${task}
  - {when: REVIEW, steps: [APPROVE]}
"""


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda *texts, **options: stack.enter_context(serving(tmp_path, *texts, **options))


def called(reply):
    [call] = reply["tool_calls"]
    return call["function"]["name"], json.loads(call["function"]["arguments"])


def said(text):
    return {"role": "assistant", "content": text}


def test_retries_and_interleaved_conversations_do_not_shift_a_step(serve):
    gateway = serve(BUILD)
    add, mul = gateway.chat("BUILD add"), gateway.chat("BUILD mul")
    assert called(gateway.chat("BUILD add")) == called(add) == ("write", {"path": "add.py"})
    second = gateway.chat("BUILD mul", mul, *result_of(mul))
    assert called(second) == ("test", {"path": "mul.py"})
    assert called(gateway.chat("BUILD add", add, *result_of(add))) == ("test", {"path": "add.py"})
    whole = ["BUILD mul", mul, *result_of(mul), second, *result_of(second)]
    assert gateway.say(*whole) == "built mul"
    assert gateway.say(*whole, said("built mul"), "REVIEW add") == "APPROVE"
    assert len(gateway.data("tool.returned")) == 3


def test_a_conversation_stays_on_its_rule_whatever_the_user_says(serve):
    gateway = serve(BUILD)
    first = gateway.chat("BUILD add")
    assert called(gateway.chat("BUILD add", first, *result_of(first), "REVIEW mul")) == ("test", {"path": "add.py"})


def test_a_hand_off_carries_replies_that_are_not_this_agents(serve):
    gateway = serve(BUILD)
    theirs = gateway.chat("BUILD add", agent="triage")
    ours = gateway.chat("BUILD add", theirs, *result_of(theirs, "over to you"), agent="builder")
    assert called(ours) == ("write", {"path": "add.py"})
    assert [(event.agent, event.data["result"]) for event in gateway.history.of("tool.returned")] == [
        ("triage", "over to you")
    ]


def test_agents_in_one_conversation_do_not_take_each_others_equal_replies(serve):
    gateway = serve("'*': [{steps: [OK, OK, finished]}]")
    conversation, replies = ["go"], []
    for agent in "ababab":
        replies.append(gateway.say(*conversation, agent=agent))
        conversation.append(said(replies[-1]))
    assert replies == ["OK"] * 4 + ["finished"] * 2


def test_usage_may_be_spelt_as_chat_completions_does(serve):
    gateway = serve("main: [{steps: [{say: hi, usage: {prompt_tokens: 0, completion_tokens: 7}}]}]")
    gateway.say("x")
    assert gateway.data("model.replied")[0]["usage"] == {"input_tokens": 0, "output_tokens": 7, "cached_tokens": 0}


@pytest.mark.parametrize("id", ["", "their-own-7", "call_0"])
def test_call_ids_that_a_framework_drops_or_rewrites(serve, id):
    gateway = serve(BUILD)
    first = gateway.chat("BUILD add")
    first["tool_calls"][0]["id"] = id
    for _ in range(2):
        assert called(gateway.chat("BUILD add", first, *result_of(first, "written")))[0] == "test"
    assert [(back["tool"], back["result"]) for back in gateway.data("tool.returned")] == [("write", "written")]


def test_parallel_calls_that_come_back_one_by_one_with_other_ids_are_one_step(serve):
    gateway = serve("main: [{steps: [{calls: [find, find]}, {call: find, args: {q: next}}, done]}]")
    asked = responses(USER, function_call("a", "find"), function_call("b", "find"), output("a"), output("b"))
    assert json.loads(gateway.send(asked.path, asked.body).data)["output"][-1]["arguments"] == '{"q":"next"}'


def test_a_trimmed_history_and_a_call_retold_as_text(serve):
    gateway = serve(BUILD)
    first = gateway.chat("BUILD add")
    second = gateway.chat("BUILD add", said(f"Calling tools: {first['tool_calls']}"), "Observation: ok")
    assert called(second) == ("test", {"path": "add.py"})
    assert gateway.say("BUILD add", second, *result_of(second)) == "built add"


def test_replies_that_a_client_refers_to_by_id(serve):
    gateway = serve("main: [{steps: [{call: f, thinking: hm}, first, second]}]")

    def ask(*items):
        return json.loads(gateway.send("/v1/responses", {"input": items}).data)["output"]

    user = {"role": "user", "content": "go"}
    thought, call = ask(user)
    items = [user, *({"type": "item_reference", "id": item["id"]} for item in (thought, call))]
    items.append({"type": "function_call_output", "call_id": call["call_id"], "output": "ok"})
    [first] = ask(*items)
    [second] = ask(*items, {"type": "item_reference", "id": first["id"]}, user)
    assert [message["content"][0]["text"] for message in (first, second)] == ["first", "second"]


def test_a_conversation_that_sends_its_system_prompt_once_keeps_its_agent(serve):
    gateway = serve("ann: [{steps: [one, two, three]}]", "ann: {match: You are ann}")
    request = {"input": [{"role": "system", "content": "You are ann"}, {"role": "user", "content": "go"}]}
    for _ in range(3):
        request = {"input": "go on", "previous_response_id": json.loads(gateway.send("/responses", request).data)["id"]}
    replies = gateway.history.of("model.replied")
    assert [(reply.agent, reply.data["text"]) for reply in replies] == [("ann", n) for n in ("one", "two", "three")]


def test_react_observations_wherever_a_framework_puts_them(serve):
    gateway = serve("""
        main:
          - {when: Observation is, steps: [wrong]}
          - when: Find
            steps: ["Action: search\\nAction Input: {}", "Final Answer: 42"]
    """)
    action = gateway.say("Find it")
    assert gateway.say("Find it", said(action), "Observation is 42") == "Final Answer: 42"
    assert gateway.say("Find it", said(f"{action}\nObservation: 42")) == "Final Answer: 42"
    assert gateway.say(f"Find it\nThought: {action}\nObservation: 42\nThought:") == "Final Answer: 42"


def test_structured_output_as_text_rewritten_or_through_a_forced_tool(serve):
    gateway = serve("main: [{steps: [{say: {b: 1, a: [no, 1.10]}}, second]}]")
    assert gateway.say("plan") == '{"b":1,"a":["no",1.1]}'  # Cassettes and expectations hold this very spelling.
    assert gateway.say("plan", said('{ "a": ["no", 1.1], "b": 1 }'), "and?") == "second"
    tools = [{"type": "function", "function": {"name": "Plan"}}]
    assert called(gateway.chat("plan", tools=tools, tool_choice="required")) == ("Plan", {"b": 1, "a": ["no", 1.1]})


def test_rules_are_tried_in_order_and_the_wildcard_last(serve):
    gateway = serve("""
        "*": anyone
        builder-*: [{when: "*", steps: [anything]}, {when: add, steps: [first]}, {when: ad, steps: [second]}]
    """)
    assert [gateway.say(text, agent="builder-1") for text in ("add", "ad", "x")] == ["first", "second", "anything"]
    assert gateway.say("add", said("anyone"), agent="other") == "anyone"


def test_times_counts_conversations_that_were_answered_whole(serve):
    script = "main: [{times: 1, steps: [hm, REJECT]}, {steps: [hm, APPROVE]}]"
    gateway = serve(script, faults=[{"do": "cut_stream", "call": 2, "clean": True}])
    middle = ["review", said(gateway.say("review")), "go on"]
    with pytest.raises(json.JSONDecodeError):
        gateway.say(*middle)
    assert [gateway.say(*middle) for _ in range(2)] == ["REJECT", "APPROVE"]
    assert gateway.say(*middle, said("REJECT"), "again") == "hm"


def test_two_conversations_at_once_cannot_both_take_times_1(serve):
    both = asyncio.Barrier(2)

    async def hold(call):
        await both.wait()

    gateway = serve("main: [{times: 1, steps: [REJECT]}, APPROVE]", hold=hold)
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(gateway.say, ["a", "b"])) == ["APPROVE", "REJECT"]


def test_files_and_templates(serve, tmp_path):
    (tmp_path / "good").mkdir()
    (tmp_path / "good/add.py").write_text("echo ${task}", encoding="utf-16")
    (tmp_path / "plan.json").write_text('{"n": 1}')
    (tmp_path / "good/link.py").symlink_to("/etc/hostname")
    script = """
        planner: {$file: plan.json}
        main:
          - {when: whole, steps: [{call: f, args: {$file: plan.json}}]}
          - when: {regex: 'BUILD (?P<task>.+)'}
            steps: [{call: f, args: {text: {$file: "good/${task}.py"}, at: ["${WORKSPACE}/${unknown}"]}}]
    """
    gateway = serve(script, variables={"WORKSPACE": "/w"})
    assert gateway.say("x", agent="planner") == '{"n": 1}'
    assert called(gateway.chat("whole")) == ("f", {"n": 1})
    assert called(gateway.chat("BUILD add")) == ("f", {"text": "echo ${task}", "at": ["/w/${unknown}"]})
    for task in ("../../x", "link"):
        assert "outside the scenario's folder" in gateway.chat(f"BUILD {task}")["message"]
    assert "cannot read $file good/sub.py" in gateway.chat("BUILD sub")["message"]
    assert "cannot read $file" in gateway.chat("BUILD a\0b")["message"]


def test_plays_in_python_and_by_default(serve, tmp_path):
    (tmp_path / "plays.py").write_text(
        "def play(prompt):\n"
        "    steps = {'call': {'call': 'f', 'args': {'n': len(prompt.messages)}}, 'bad': {'cal': 'f'}, 'pass': None}\n"
        "    return steps[prompt.text]\n"
    )
    gateway = serve("main: [{python: 'plays.py:play'}, left]", plays={"main": lambda _: "no", "idle": lambda _: "${A}"})
    assert called(gateway.chat("call")) == ("f", {"n": 1})
    assert gateway.say("pass") == "left"
    assert "did you mean call?" in gateway.chat("bad")["message"]
    assert "raised KeyError('other') at" in gateway.chat("other")["message"]
    assert gateway.say("x", agent="idle") == "${A}"


def test_a_request_that_nothing_answers_is_shown_beside_the_nearest_entry(serve):
    gateway = serve("""
        a: [{when: BUILD, steps: [{call: f}]}, {when: REVIEW, times: 1, steps: [ok]}]
    """)
    gateway.chat("please reviews add", agent="a")
    first = gateway.chat("BUILD", agent="a")
    gateway.chat("BUILD", first, *result_of(first, "done"), agent="a")
    gateway.chat("REVIEW", agent="a"), gateway.chat("REVIEW", agent="a")
    gateway.chat({"role": "system", "content": "You are b"}, "hi")
    assert [failure["message"].splitlines()[2:] for failure in gateway.data("observed.failure")] == [
        ["  the nearest entry: `when: \"REVIEW\"`, but the text does not contain 'REVIEW'"],
        [
            '  the entry `when: "BUILD"` ran out after reply 1, and no user text came since',
            "  add a reply that answers the tool's result: 'done'",
        ],
        ['  the nearest entry: `when: "REVIEW"`, but it is used up (times: 1)'],
        ["  the system prompt, which no agent's match fits: 'You are b'", "  there is no script for main, only for a"],
    ]
    assert {failed["status"] for failed in gateway.data("model.failed")} == {400}


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("[{when: x}]", "this entry has no answer"),
        ("[{steps: [{cal: f}]}]", "did you mean call?"),
        ("[{steps: [{args: {a: 1}}]}]", "these args belong to no tool"),
        ("[{steps: [{call: f, calls: [g]}]}]", "call or calls, not both"),
        ("[{steps: [{usage: {input_tokens: 1}}]}]", "this reply says nothing"),
        ("[{steps: [{say: x, usage: {input_tokens: -1}}]}]", "-1 is not a number of tokens"),
        ("[{steps: [{call: f, args: {a: [{$file: gone.txt}]}}]}]", "gone.txt does not exist"),
        ("[{steps: [{say: x, usage: {input_tokens: 1, prompt_tokens: 2}}]}]", "another name for input_tokens"),
        ("{$file: .}", "is a folder"),
        ("[{times: 0, steps: [x]}]", "counting starts at 1"),
    ],
)
def test_a_mistake_in_a_script_is_named(tmp_path, script, complaint):
    with pytest.raises(SpecError) as raised:
        from_yaml(Script, script, tmp_path)
    assert complaint in str(raised.value)


def test_a_script_reads_back_from_its_stored_form():
    script = from_yaml(Script, "[no, {$file: a}, {when: b, steps: [1.10, {say: {}}, {say: ''}, {calls: [f]}]}]")
    assert (script[0], script[2].steps[0]) == ("no", "1.10")
    assert read(Script, dump(script)) == script
