"""Steps that end early, and steps that call a tool which the provider runs."""

import json

import pytest

from scrimmage.scenario.script import ScriptStep
from scrimmage.spec import SpecError, read
from scrimmage.testing import ScriptedGateway
from scrimmage.wire.cutting import cut
from scrimmage.wire.model import Reply, ToolCall, Usage
from tests.support.gateway import serving
from tests.support.talks import TALKS, Chat, Gemini, Messages, Responses

LONG = "Once upon a time there was a story that went on and on, and it was far too long for the room that it had."
CALLS = [ToolCall("a", "write", {"n": 1234}), ToolCall("b", "write", {"n": 5678})]
WHOLE = Reply("0123456789", CALLS, "abcdefghij", Usage(5, 40))
"""Four parts of ten characters, and a token for each character."""


@pytest.mark.parametrize(
    ("limit", "left"),
    [
        (4, ("abcd", "", [])),
        (13, ("abcdefghij", "012", [])),
        (20, ("abcdefghij", "0123456789", [])),
        (25, ("abcdefghij", "0123456789", ['{"n":'])),
        (31, ("abcdefghij", "0123456789", [{"n": 1234}, "{"])),
    ],
)
def test_a_reply_is_cut_wherever_the_limit_falls(limit, left):
    reply = cut(WHOLE, limit)
    assert (reply.thinking, reply.text, [call.args for call in reply.calls]) == left
    assert (reply.stop, reply.usage) == ("length", Usage(5, limit))


def test_luck_cuts_inside_the_last_part_unless_the_limit_falls_sooner():
    assert {cut(WHOLE, 99, luck).calls[1].args for luck in range(50)} == {'{"n":5678}'[:end] for end in range(1, 10)}
    assert cut(WHOLE, 13, luck=7) == cut(WHOLE, 13)
    assert cut(Reply(), None, luck=7) == Reply(stop="length")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("talk", TALKS)
def test_each_stop_arrives_in_the_protocols_words_and_the_script_goes_on(tmp_path, talk, stream):
    steps = [{"say": LONG, "stop": "length"}, {"stop": "refusal"}, "the end", {"stop": "safety"}]
    with serving(tmp_path, json.dumps({"main": [{"when": "story", "steps": steps}]})) as gateway:
        for _ in range(2):  # The second conversation meets all that the script remembers of the first.
            client = talk(gateway.url, stream, limit=4)
            first = client.say("a story")
            assert (first.text, first.ending, first.tokens) == (LONG[:15], talk.ENDINGS["length"], 4)
            assert client.say("continue").ending == talk.ENDINGS["refusal"]
            assert client.say("please").text == "the end"
            assert client.say("more").ending == talk.ENDINGS["safety"]


@pytest.mark.parametrize("talk", TALKS)
def test_a_long_reply_is_cut_at_max_tokens_only_on_request(tmp_path, talk):
    script = json.dumps({"main": [{"steps": [{"say": "Here.", "call": "write", "args": {"text": LONG}}, "done"]}]})
    with serving(tmp_path, script) as gateway:
        assert talk(gateway.url, limit=16).say("go").tokens > 16
    with serving(tmp_path, script, cut_at_max_tokens=True) as gateway:
        assert LONG in str(talk(gateway.url, limit=99).say("go").calls)
        client = talk(gateway.url, limit=16)
        first = client.say("go")
        assert (first.text, first.ending, first.tokens) == ("Here.", talk.ENDINGS["length"], 16)
        assert LONG not in str(first.calls)
        assert client.say("continue").text == "done"


@pytest.mark.parametrize("stop", ["length", "refusal", "safety"])
def test_a_stopped_reply_that_the_client_leaves_out_still_counts(tmp_path, stop):
    with serving(tmp_path, json.dumps({"main": [{"when": "story", "steps": [{"stop": stop}, "the end"]}]})) as gateway:
        for _ in range(2):
            assert gateway.chat("some context", "a story")["content"] != "the end"
        assert gateway.say("some context", "a story", "try again") == "the end"


def test_a_play_and_a_tests_own_gateway_can_stop_early(tmp_path):
    with serving(tmp_path, plays={"*": lambda prompt: {"say": prompt.text, "stop": "length"}}) as gateway:
        assert Chat(gateway.url).say("half") == ("half", [], "length", 1, [])
    with ScriptedGateway([{"steps": [{"stop": "length"}]}]) as gateway:
        assert Chat(gateway.url, limit=50).say("think hard") == ("", [], "length", 50, [])


NEWS = "https://news.test/today"
SEARCH = {"call": "web_search", "args": {"query": "news"}, "returns": [{"url": NEWS, "title": "Today"}]}


@pytest.mark.parametrize("opening", [[SEARCH, "Good."], [SEARCH | {"say": "Good.", "returns": NEWS}]])
@pytest.mark.parametrize(("talk", "stream"), [(Responses, True), (Messages, False), (Gemini, True)])
def test_a_search_and_its_cited_answer_are_one_reply(tmp_path, talk, stream, opening):
    steps = [*opening, SEARCH, {"call": "write"}, "Written."]
    with serving(tmp_path, json.dumps({"main": [{"when": "news", "steps": steps}]})) as gateway:
        client = talk(gateway.url, stream, search=True)
        first = client.say("any news?")
        assert (first.text, first.calls, first.cited) == ("Good.", [], [NEWS])
        assert len(client.say("write it down").calls) == 1
        assert client.say().text == "Written."
    assert [call.get("hosted", False) for call in gateway.data("tool.called")] == [True, True, False]


def test_what_a_tool_returns_is_not_the_scripts_to_say_if_the_client_runs_it(tmp_path):
    with serving(tmp_path, json.dumps({"main": [{"steps": [SEARCH]}]})) as gateway:
        assert "only for a tool that the provider runs" in gateway.chat("news")["message"]


@pytest.mark.parametrize(
    ("step", "said"), [({"stop": "max_tokens"}, "length"), ({"say": "x", "returns": "y"}, "no tool is called")]
)
def test_a_wrong_step_is_explained(step, said):
    with pytest.raises(SpecError, match=said):
        read(ScriptStep, step)


SEARCHER = """
    import json, os, urllib.request
    tools = [{"type": "web_search"}, {"type": "apply_patch"}]
    body = {"model": "gpt-5", "instructions": "You are the searcher.", "input": "news", "tools": tools}
    body["tool_choice"] = {"type": "web_search"}
    reply = json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/responses", json.dumps(body).encode()))
    print([item["type"] for item in reply["output"] if item["type"] != "reasoning"])
    assert len(reply["output"]) > 1 and "web_search_call" in str(reply["output"])
"""


@pytest.mark.slow
def test_what_init_drafts_for_a_hosted_tool_works_as_a_reply(project):
    project.write("app.py", SEARCHER)
    project.scrimmage("init", "--file", "team.yaml", "--", "python", "app.py")
    draft = (project.path / "team.yaml").read_text()
    assert "call: web_search" in draft and "searcher could also call apply_patch" in draft
    outcome = project.run(project.path / "team.yaml")
    assert outcome.code == 0, draft
    assert outcome.history().output() == "['web_search_call', 'message']\n"
