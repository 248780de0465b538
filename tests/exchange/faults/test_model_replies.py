"""The faults that stand for what a real model does, as its official clients meet them."""

import json

import anthropic
import openai
import pytest
from google.genai import errors

from tests.support.gateway import result_of, serving
from tests.support.talks import TALKS, Chat

ERRORS = (openai.APIError, anthropic.APIError, errors.APIError)
ESSAY = "A long essay. " * 20
WRITE = {"call": "write", "args": {"text": ESSAY}}


def script(*steps):
    return json.dumps({"main": [{"when": "begin", "steps": steps}, {"when": "other", "steps": ["another matter"]}]})


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("talk", TALKS)
def test_after_a_cut_or_declined_reply_the_displaced_step_comes_next(tmp_path, talk, stream):
    faults = [{"do": "truncate", "call": 1}, {"do": "decline", "call": 3}, {"do": "truncate", "call": 4}]
    with serving(tmp_path, script(ESSAY, WRITE, "done"), faults=faults) as gateway:
        client = talk(gateway.url, stream)
        first = client.say("begin")
        assert first.ending == talk.ENDINGS["length"]
        assert ESSAY.startswith(first.text) and 0 < len(first.text) < len(ESSAY)
        assert client.say("continue").text == ESSAY
        assert client.say("write it down").ending == talk.ENDINGS["refusal"]
        assert ESSAY not in str(client.say("please").calls)
        assert ESSAY in str(client.say("again").calls)
        assert client.say().text == "done"
    assert [reply.get("fault") for reply in gateway.data("model.replied")][:4] == [
        "truncate",
        None,
        "decline",
        "truncate",
    ]


def test_a_new_question_after_a_cut_reply_gets_its_own_answer(tmp_path):
    with serving(tmp_path, script(ESSAY), faults=[{"do": "truncate", "call": 1}]) as gateway:
        client = Chat(gateway.url, limit=1)
        assert client.say("begin") == ("A lo", [], "length", 1, [])
        assert client.say("some other thing").text == "another matter"


def test_a_call_with_bad_arguments_uses_up_no_step(tmp_path):
    with serving(tmp_path, script(WRITE, "done"), faults=[{"do": "bad_args", "call": 1}]) as gateway:
        client = Chat(gateway.url)
        assert "unexpected_argument" in str(client.say("begin").calls)
        assert ESSAY in str(client.say().calls)


PHRASES = ["maximum context length", "exceeds the context window", "prompt is too long", "input token count"]


@pytest.mark.parametrize(("talk", "phrase"), list(zip(TALKS, PHRASES, strict=True)))
def test_overflow_is_the_providers_own_refusal(tmp_path, talk, phrase):
    with serving(tmp_path, script("done"), faults=[{"do": "overflow", "call": 1}]) as gateway:
        client = talk(gateway.url)
        with pytest.raises(ERRORS, match=phrase):
            client.say("begin")
        assert client.say().text == "done"


@pytest.mark.parametrize(("stream", "status"), [(True, 200), (False, 503)])
@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/responses", "/v1/messages"])
def test_a_stream_error_follows_the_text_or_stands_in_for_a_plain_body(tmp_path, path, stream, status):
    fault = {"do": "stream_error", "status": 503, "code": "too_busy", "message": "try later"}
    turns = [{"role": "user", "content": "begin"}]
    body = {"model": "m", "input" if "responses" in path else "messages": turns, "max_tokens": 9, "stream": stream}
    with serving(tmp_path, script("Z"), faults=[fault]) as gateway:
        response = gateway.send(path, body)
    before, found, _ = response.data.partition(b"too_busy")
    assert (response.status, found, b'"Z"' in before) == (status, b"too_busy", stream)
    assert [(one["status"], one["fault"]) for one in gateway.data("model.failed")] == [(503, "stream_error")]


@pytest.mark.parametrize("talk", TALKS)
def test_each_client_raises_on_a_stream_error_and_its_retry_is_answered(tmp_path, talk):
    with serving(
        tmp_path, script(ESSAY), faults=[{"do": "stream_error", "call": 1, "message": "try later"}]
    ) as gateway:
        client = talk(gateway.url, stream=True)
        with pytest.raises(ERRORS, match="try later"):
            client.say("begin")
        assert client.say().text == ESSAY


def test_an_http_fault_has_a_code(tmp_path):
    with serving(tmp_path, faults=[{"do": "http", "status": 429, "code": "insufficient_quota"}]) as gateway:
        assert gateway.chat("hello")["code"] == "insufficient_quota"


@pytest.mark.parametrize("call", [1, 2])
@pytest.mark.parametrize("talk", TALKS)
def test_a_model_repeats_itself_in_one_conversation_with_fresh_ids(tmp_path, talk, call):
    with serving(tmp_path, script(WRITE, "done"), faults=[{"do": "repeat", "call": call}]) as gateway:
        client = talk(gateway.url, stream=True)
        replies = [client.say("begin"), client.say(), client.say(), client.say("stop that")]
        calls = [call for reply in replies for call in reply.calls]
        assert len({id for id, _ in calls}) == 4
        assert all(ESSAY in str(args) for _, args in calls)
        assert len({reply.tokens for reply in replies}) == 1
    assert [(hit["call"], hit["since"]) for hit in gateway.data("fault.injected")] == [(2, call), (3, call), (4, call)]
    assert [reply["usage"]["output_tokens"] > 0 for reply in gateway.data("model.replied")] == [
        True,
        False,
        False,
        False,
    ]


def test_with_times_a_model_gets_over_repeating_itself(tmp_path):
    with serving(tmp_path, script(WRITE, WRITE, "done"), faults=[{"do": "repeat", "times": 2}]) as gateway:
        client = Chat(gateway.url)
        replies = [client.say("begin"), *(client.say() for _ in range(4))]
    assert [reply.text for reply in replies] == ["", "", "", "", "done"]


def test_a_model_repeats_its_own_reply_and_not_another_agents(tmp_path):
    rules = json.dumps({"ann": [{"steps": ["mine", "next"]}], "bob": "his"})
    with serving(tmp_path, rules, faults=[{"do": "repeat", "agent": "ann", "call": 2}]) as gateway:
        turns = ["begin"]
        for agent in ("ann", "bob", "ann"):
            turns.append(gateway.chat(*turns, agent=agent))
    assert [turn["content"] for turn in turns[1:]] == ["mine", "his", "mine"]


def system(text):
    return {"role": "system", "content": text}


def said(text):
    return {"role": "assistant", "content": text}


HIT = [system("It is 10:00:00."), "Study cats.", said("Which?"), f"All of them. {ESSAY}"]


@pytest.mark.parametrize(
    ("later", "refused"),
    [
        (HIT, True),
        ([system("It is 10:00:07."), *HIT[1:]], True),
        ([*HIT, "That failed, so try again."], True),
        ([*HIT[:3], f"{HIT[3]}\nError: 500"], True),
        ([*HIT[:3], HIT[3][:60]], True),
        ([HIT[0], HIT[3]], True),
        ([HIT[0], "In short: cats.", HIT[3]], True),
        ([HIT[0], "Study dogs.", *HIT[2:]], False),
        ([*HIT[:3], "Only tigers."], False),
        ([system("You judge."), *HIT[1:]], False),
        (HIT[:2], False),
    ],
)
def test_a_lasting_fault_knows_its_conversation_again(tmp_path, later, refused):
    with serving(tmp_path, "main: fine", faults=[{"do": "http", "call": 1, "lasting": True}]) as gateway:
        assert "message" in gateway.chat(*HIT)
        assert ("message" in gateway.chat(*later)) == refused
        assert "message" in gateway.chat(*HIT)


def test_two_conversations_that_begin_alike_are_told_apart_by_their_replies(tmp_path):
    with serving(tmp_path, script(WRITE, "done"), faults=[{"do": "http", "call": 2, "lasting": True}]) as gateway:
        reply = gateway.chat("begin")
        assert "message" in gateway.chat("begin")
        assert gateway.say("begin", reply, *result_of(reply)) == "done"
        assert "message" in gateway.chat("begin")


def test_times_counts_the_conversations_of_a_lasting_fault(tmp_path):
    fault = {"do": "empty", "when": "task", "times": 2, "lasting": True}
    with serving(tmp_path, "main: fine", faults=[fault]) as gateway:
        replies = [gateway.say(text) or "" for text in ["task 1", "task 1", "task 2", "task 10", "task 2", "task 1"]]
    assert replies == ["", "", "", "fine", "", ""]


def test_a_lasting_overflow_serves_a_shorter_request_until_it_grows_again(tmp_path):
    with serving(tmp_path, "main: fine", faults=[{"do": "overflow", "call": 1, "lasting": True}]) as gateway:
        short = [HIT[0], HIT[3]]
        replies = [gateway.chat(*turns) for turns in (HIT, HIT, short, [*short, said("fine"), ESSAY])]
    assert [reply.get("code") for reply in replies] == ["context_length_exceeded"] * 2 + [
        None,
        "context_length_exceeded",
    ]


@pytest.mark.parametrize("kind", ["decline", "unknown_tool"])
def test_an_empty_step_that_a_fault_displaced_is_said_once(tmp_path, kind):
    with serving(tmp_path, script("first", {"stop": "length"}, "done"), faults=[{"do": kind, "call": 2}]) as gateway:
        client = Chat(gateway.url)
        heard = [client.say(text) for text in ("begin", "go on", "again", "and then")]
    assert [(one.text, one.ending) for one in heard[2:]] == [("", "length"), ("done", "stop")]


def test_a_script_goes_on_after_an_empty_step_that_the_client_leaves_out(tmp_path):
    with serving(tmp_path, script("", "done")) as gateway:
        assert gateway.say("begin") == ""
        assert gateway.say("begin", "You said nothing.") == "done"


def test_a_faults_call_is_known_again_without_its_id(tmp_path):
    turns = [{"role": "user", "content": "begin"}]
    tools = [{"type": "function", "function": {"name": "write"}}]
    with serving(tmp_path, script(WRITE, "done"), faults=[{"do": "bad_args", "call": 1}]) as gateway:
        for args in ({"unexpected_argument": True}, WRITE["args"]):
            sent = gateway.send("/api/chat", {"model": "llama3", "messages": turns, "tools": tools, "stream": False})
            message = json.loads(sent.data)["message"]
            [call] = message["tool_calls"]
            assert call["function"]["arguments"] == args
            del call["id"]
            turns += [message, {"role": "tool", "content": "ok"}]


def test_a_cut_call_that_ollama_never_sends_is_not_in_the_history(tmp_path):
    with serving(tmp_path, script(WRITE), faults=[{"do": "truncate", "call": 1}]) as gateway:
        sent = gateway.send("/api/chat", {"model": "llama3", "messages": [{"role": "user", "content": "begin"}]})
    assert b'"length"' in sent.data and b"tool_calls" not in sent.data
    assert gateway.data("tool.called") == []
