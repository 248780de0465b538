"""The check, in whole runs of a team that breaks its conversation."""

import httpx
import pytest

from scrimmage.testing import ScriptedGateway
from tests.support.conversations import USER, chat, chat_result

TEAM = """
    import json, os, sys, urllib.error, urllib.request

    MODEL = os.environ.get("MODEL", "gpt-4o")

    def ask(agent, messages, path="chat/completions", **more):
        body = json.dumps({"model": MODEL, "messages": messages, **more}).encode()
        url = f"{os.environ['SCRIMMAGE_URL']}/a/{agent}/v1/{path}"
        try:
            reply = json.load(urllib.request.urlopen(url, body))
        except urllib.error.HTTPError as error:
            print(error.code, error.read().decode())
            return None
        return reply["choices"][0]["message"] if "choices" in reply else reply

    def results(reply):
        return [{"role": "tool", "tool_call_id": call["id"], "content": "done"} for call in reply["tool_calls"]]

    def user(text):
        return {"role": "user", "content": text}

    def sound():
        reply = ask("ann", [user("go")])
        ask("bob", [user("go"), reply, *results(reply)])

    def hand_off():
        reply = ask("ann", [user("go")])
        ask("bob", [user("go"), reply, results(reply)[1]])
        ask("bob", [user("start again")])

    def trim():
        reply = ask("ann", [user("go")])
        messages = [user("go"), reply, *results(reply)]
        messages.append(ask("ann", messages))
        ask("ann", [*messages[2:], user("more")])

    def keeps_empty_reply():
        reply = ask("bob", [user("go")], "messages", max_tokens=9)
        kept = {"role": "assistant", "content": reply["content"]}
        ask("bob", [user("go"), kept, user("well?")], "messages", max_tokens=9)

    def overflows():
        ask("bob", [user("go")])
        return ask("bob", [user("word " * int(os.environ.get("WORDS", 400)))])

    def shortens():
        overflows() or ask("bob", [user("a summary"), user("word " * 40)])

    def drops_job():
        ask("bob", [user("one job")], max_tokens=9) or ask("bob", [user("another job")])

    def drops_parameter():
        ask("bob", [user("go")], max_tokens=9) or ask("bob", [user("go")], max_completion_tokens=9)

    globals()[sys.argv[1]]()
"""
SCENARIO = """
    run: python "$SCENARIO_DIR/team.py" $DO
    script:
      ann: [{steps: [{calls: [look_up, hand_off]}, found]}, again]
      bob: fine
    expected: {exit_code: 0}
    cases:
      sound: {env: {DO: sound}}
      hand-off: {env: {DO: hand_off}}
      expected: {env: {DO: hand_off}, expected: {violates: provider_accepts}}
      lenient: {env: {DO: hand_off}, models: {lenient: true}}
      unknown model: {env: {DO: hand_off, MODEL: llama3}}
      trimmed: {env: {DO: trim}}
      empty: {env: {DO: keeps_empty_reply, MODEL: claude-haiku-4-5}, faults: [{do: empty, call: 1}]}
      full: {env: {DO: overflows, MODEL: llama3}, models: {context_window: 300}}
      shortened: {env: {DO: shortens}, models: {context_window: 300}, expected: {stdout: context_length_exceeded}}
      real window: {env: {DO: overflows, MODEL: gpt-4, WORDS: 9000}}
      listed elsewhere: {env: {DO: overflows, MODEL: gemini-2.5-pro, WORDS: 1100000}}
      near the window: {env: {DO: overflows, MODEL: gpt-4, WORDS: 7000}}
      within the window: {env: {DO: overflows, MODEL: gpt-4, WORDS: 6000}}
      job lost: {env: {DO: drops_job, MODEL: o3}}
      deployment: {env: {DO: hand_off, MODEL: prod}, models: {aliases: {prod: gpt-4o}}}
      dropped: {env: {DO: drops_parameter, MODEL: o3}, expected: {stdout: unsupported_parameter}}
      injected: {env: {DO: shortens}, faults: [{do: http, status: 400, call: 2}]}
"""


@pytest.fixture(scope="module")
def tests(shared):
    shared.write("team.py", TEAM)
    return shared.run(SCENARIO).tests


def failure(test):
    [only] = test["failures"]
    assert only["check"] == "provider_accepts"
    return only["message"]


def warnings(test):
    return [warning for warning in test["warnings"] if warning.startswith("provider_accepts")]


@pytest.mark.parametrize("name", ["sound", "expected", "shortened", "within the window", "dropped", "injected"])
def test_a_team_that_is_sound_or_recovers_passes_in_silence(tests, name):
    assert (tests[name]["status"], warnings(tests[name])) == ("PASS", [])
    assert tests[name]["checks"]["provider_accepts"] == ("fail" if name == "expected" else "pass")


def test_a_lost_result_fails_though_the_team_goes_on_and_is_traced_to_its_hand_off(tests):
    lines = [line.strip() for line in failure(tests["hand-off"]).splitlines()]
    assert lines[0].startswith("gpt-4o would refuse bob's request 1 (call_without_result).")
    assert lines[1].startswith("400: An assistant message with 'tool_calls' must be followed")
    assert lines[2].startswith("messages[1] assistant: calls look_up (call_")
    assert lines[3].startswith("messages[2] tool: the result of call_")
    assert lines[4:] == [
        "look_up was called in ann's reply 1, together with hand_off",
        "the conversation then passed from ann to bob",
        "its result was never sent to a model",
    ]


def test_a_name_of_the_teams_own_has_the_rules_of_the_model_that_it_stands_for(tests):
    assert failure(tests["deployment"]) == failure(tests["hand-off"])


def test_a_lost_call_is_traced_to_the_last_request_that_had_it(tests):
    message = failure(tests["trimmed"])
    assert "ann's request 3 (result_without_call)" in message
    assert (
        "ann's request 2 still had the call and its result, in 4 messages; this one has 4, and lost the call" in message
    )


def test_an_empty_message_is_traced_to_the_empty_reply(tests):
    assert "messages[1] assistant: nothing\n  it comes from bob's reply 1 (fault: empty)" in failure(tests["empty"])


@pytest.mark.parametrize(("name", "window"), [("full", 300), ("real window", 8192)])
def test_a_full_window_fails_a_team_that_does_not_ask_again(tests, name, window):
    message = failure(tests[name])
    assert f"maximum context length is {window} tokens" in message
    assert "bob did not recover" in message


def test_gemini_has_its_own_window_and_its_own_words_for_it(tests):
    assert "exceeds the maximum number of tokens allowed (1048576)" in failure(tests["listed elsewhere"])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("lenient", "gpt-4o would refuse"),
        ("job lost", "that work may be lost"),
        ("unknown model", "llama3 may refuse"),
        ("near the window", "gpt-4 may refuse"),
    ],
)
def test_what_is_not_refused_is_warned_of(tests, name, words):
    [warning] = warnings(tests[name])
    assert tests[name]["status"] == "PASS"
    assert words in warning


@pytest.mark.parametrize(("lenient", "status"), [(False, 400), (True, 200)])
def test_the_gateway_of_the_test_kit_refuses_too(lenient, status):
    asked = chat(USER, chat_result("a"))
    with ScriptedGateway("ok", lenient=lenient) as gateway:
        assert httpx.post(gateway.url + asked.path, json=asked.body, trust_env=False).status_code == status
