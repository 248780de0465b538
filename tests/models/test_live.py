"""Live, record and replay, through the real command, against a stand-in for the provider."""

import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from scrimmage.checks.rules.spending import Budget
from scrimmage.errors import UsageError
from scrimmage.exchange import cassette
from scrimmage.exchange.cassette import Placeholders
from scrimmage.history.secrets import Secrets
from scrimmage.models.digests import steady
from scrimmage.models.live import Live
from scrimmage.models.recorder import Recorder
from scrimmage.models.recordings import ModelRecordings
from scrimmage.models.replayed import Replayed
from scrimmage.models.upstream import Upstreams
from scrimmage.sandbox.scratch import Scratch
from scrimmage.scenario.models import Models, Upstream
from scrimmage.wire import chat
from scrimmage.wire.model import Reply, ToolCall, Usage
from scrimmage.wire.writing import splitter
from tests.support import PATIENCE, wait_until
from tests.support.gateway import provider, serving

KEY = "sk-planted-0123456789abcdef"
JSON, EVENTS = {"content-type": "application/json"}, {"content-type": "text/event-stream"}

TEAM = """
    import json, os, sys, urllib.error, urllib.request, uuid

    def ask(agent, messages):
        system = {"role": "system", "content": f"You are {agent}. Today is {os.environ['DAY']}. {os.environ['NOTE']}"}
        body = {"model": "gpt-4o", "messages": [system, *messages]}
        headers = {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
            return json.load(response)["choices"][0]["message"]

    print("key", os.environ["OPENAI_API_KEY"])
    for agent in os.environ["ORDER"].split():
        messages = [{"role": "user", "content": f"Job {uuid.uuid4()}: write in {os.getcwd()}"}]
        reply = ask(agent, messages)
        [call] = reply["tool_calls"]
        with open(json.loads(call["function"]["arguments"])["path"], "w") as file:
            file.write(agent)
        print(agent, "heard", ask(agent, [*messages, reply, {"role": "tool", "tool_call_id": call["id"]}])["content"])
"""
SCENARIO = """
    id: pair
    run: python "$SCENARIO_DIR/team.py"
    env: {DAY: 2031-01-02, NOTE: Be kind., ORDER: ann bob}
    agents: {ann: {match: You are ann}, bob: {match: You are bob}}
    models: {cassette: tape.json}
    expected: {stdout: [key scrimmage-dummy-key, ann heard bye ann, bob heard bye bob]}
"""


def model(request):
    """Writes a file in the folder that the user names, then says goodbye to the agent by name."""
    prompt = chat.read_prompt(request.body, "")
    agent, usage = prompt.system.split()[2].rstrip("."), Usage(1000, 100)
    if len(prompt.messages) == 1:
        call = ToolCall(f"real-{agent}", "write", {"path": f"{prompt.text.split()[-1]}/{agent}.txt"})
        return 200, JSON, chat.write_reply(Reply(calls=[call], usage=usage), prompt, 1)
    echo = request.headers["authorization"]
    return 200, JSON | {"x-echo": echo}, chat.write_reply(Reply(f"bye {agent} ({echo})", usage=usage), prompt, 1)


def test_a_recording_replays_elsewhere_on_another_day_with_no_provider(project):
    project.write("team.py", TEAM)
    with provider(model) as upstream:
        env = {"OPENAI_BASE_URL": f"{upstream.url}/v1", "OPENAI_API_KEY": KEY}
        recorded = project.run(SCENARIO, "--models", "record", env=env)
        assert (recorded.test["status"], recorded.test["mode"]) == ("PASS", "record"), recorded
        assert [(seen.path, seen.headers["authorization"]) for seen in upstream.seen] == [
            ("/v1/chat/completions", f"Bearer {KEY}")
        ] * 4
        assert not [file for file in project.path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
        tape = (project.path / "tape.json").read_text()
        assert '"path": "{{scrimmage:WORKSPACE}}/ann.txt"' in tape
        assert str(project.tmp) not in tape
        project.write("edited.json", tape.replace('"text": "bye bob', '"text": "so long bob'))
        project.write("newer.json", tape.replace('"format": 1', '"format": 99'))

        cases = """
    cases:
      another day: {env: {DAY: 2032-11-30, ORDER: bob ann}}
      drift: {env: {NOTE: Be harsh.}}
      retried: {env: {ORDER: ann bob ann}}
      fewer: {env: {ORDER: ann}, expected: {stdout: ann}}
      miss: {env: {ORDER: ann cat}}
      edited: {models: {cassette: edited.json}, expected: {stdout: so long bob}}
      newer: {models: {cassette: newer.json}}
      absent: {models: {cassette: null}}
"""
        replayed = project.run(SCENARIO + cases, "--models", "replay", env=env)
        assert len(upstream.seen) == 4

    def under_strict(cases):
        tests = project.run(f"{SCENARIO}    cases: {cases}", "--models", "replay", "--strict").tests
        return [failure["message"] for failure in tests["fewer"]["failures"]]

    fewer = "fewer: {env: {ORDER: ann}, expected: {stdout: ann}}"
    assert "no run played all of tape.json" in under_strict(f"{{{fewer}}}")
    assert under_strict(f"{{{fewer}, whole: {{}}}}") == []

    tests = replayed.tests
    assert [name for name, test in tests.items() if test["status"] != "PASS"] == ["miss", "newer", "absent"], replayed
    assert tests["another day"]["warnings"] == tests["retried"]["warnings"] == []
    assert (
        "  - You are ann. Today is …. Be kind.\n  + You are ann. Today is …. Be harsh." in tests["drift"]["warnings"][0]
    )
    assert "never asked for 2 of the cassette's replies, such as bob's step 1" in tests["fewer"]["warnings"][0]
    for name, why in [("miss", "it holds only ann, bob"), ("newer", "has format 99"), ("absent", "--models record")]:
        assert [why in failure["message"] for failure in tests[name]["failures"] if failure["check"] == "cassette"] == [
            True
        ]


def test_a_budget_stops_the_run_before_the_money_is_spent(project):
    project.write("team.py", TEAM)
    project.write("tape.json", "the last good one")
    cases = """
    cases:
      calls: {rules: [budget: {calls: 3}]}
      tokens: {rules: [budget: {tokens: 2210}]}
      usd: {rules: [budget: {usd: 0.0035, agent: bob}]}
      no key: {models: {openai: {key: UNSET_KEY}}}
"""
    with provider(model) as upstream:
        outcome = project.run(SCENARIO + cases, "--models", "record", env={"OPENAI_BASE_URL": upstream.url})
        assert len(upstream.seen) == 3 + 2 + 3
    for name in ("calls", "tokens", "usd"):
        assert outcome.tests[name]["checks"]["budget"] == "fail"
        assert "was not sent" in outcome.history(name).latest("observed.failure").data["message"]
    assert "set UNSET_KEY" in outcome.history("no key").latest("observed.failure").data["message"]
    assert (project.path / "tape.json").read_text() == "the last good one"
    assert len(cassette.load(outcome.dir("calls") / "cassette.json", ModelRecordings).exchanges) == 3


def test_a_run_may_time_out_while_the_provider_thinks(project):
    project.write("team.py", TEAM)
    over = threading.Event()

    def never(request):
        over.wait(PATIENCE)
        return 200, JSON, b"{}"

    with provider(never) as upstream:
        upstream.handle_error = lambda *_: None
        outcome = project.run(f"{SCENARIO}    timeout: 1\n", "--models", "live", env={"OPENAI_BASE_URL": upstream.url})
        over.set()
    assert outcome.test["status"] == "TIMEOUT", outcome


def test_a_cassette_of_format_1_still_replays(project):
    project.write("team.py", TEAM)
    project.write("tape.json", (Path(__file__).parent / "cassette-format-1.json").read_bytes())
    outcome = project.run(SCENARIO, "--models", "replay")
    assert (outcome.test["status"], outcome.test["warnings"]) == ("PASS", []), outcome


@pytest.fixture
def recorder():
    return Recorder(Placeholders({}), Secrets({}, print))


@pytest.fixture
def live(tmp_path, recorder, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)

    def serve(url, budgets=(), **options):
        models = Models("live", None, Upstream(url, "TEST_KEY"), Upstream(url, "TEST_KEY"), Upstream(url, "TEST_KEY"))
        return serving(tmp_path, source=lambda log: Live(log, Upstreams(models), budgets, recorder), **options)

    return serve


def streamed(text):
    body = chat.write_stream(Reply(text), chat.read_prompt(b'{"messages": []}', ""), 1, splitter(7))
    return [event + b"\n\n" for event in body.split(b"\n\n")[:-1]]


def open_stream(gateway):
    connection = http.client.HTTPConnection("127.0.0.1", gateway.port, timeout=PATIENCE)
    connection.request("POST", f"{urlsplit(gateway.url).path}/v1/chat/completions", '{"messages": [], "stream": true}')
    return connection, connection.getresponse()


def test_a_stream_goes_on_as_it_comes_and_is_logged_before_it_ends(live):
    first, *rest = streamed(f"ab {'x' * 50}")
    heard = threading.Event()

    def slowly():
        yield first
        heard.wait(PATIENCE)
        yield from rest

    with provider(lambda _: (200, EVENTS, slowly())) as upstream, live(upstream.url) as gateway:
        connection, response = open_stream(gateway)
        assert response.read(len(first)) == first
        assert gateway.data("model.replied") == []
        heard.set()
        assert response.read(len(b"".join(rest))) == b"".join(rest)
        [replied] = gateway.data("model.replied")
        assert replied["usage"]["output_tokens"] > 0
        assert "reported no usage" in gateway.data("observed.warning")[0]["message"]
        connection.close()


def test_a_stream_that_the_provider_breaks_is_broken_for_the_team_and_not_recorded(live, recorder):
    with provider(lambda _: (200, EVENTS, [*streamed("hello")[:2], None])) as upstream, live(upstream.url) as gateway:
        connection, response = open_stream(gateway)
        with pytest.raises(http.client.IncompleteRead):
            response.read()
        connection.close()
        assert len(gateway.data("model.failed")) == 1
    assert recorder.recordings().exchanges == []


def test_a_provider_that_cannot_be_reached_is_a_502_that_says_so(live):
    def hang_up(request):
        raise ConnectionAbortedError

    with provider(hang_up) as upstream, live(upstream.url) as gateway:
        upstream.handle_error = lambda *_: None
        assert f"cannot reach {upstream.url}" in gateway.chat("x")["message"]
        assert gateway.data("model.failed")[0]["status"] == 502


def test_each_provider_gets_the_key_in_its_own_header_and_only_on_model_routes(live):
    with provider(lambda _: (200, JSON, b"{}")) as upstream, live(upstream.url) as gateway:
        gateway.send("/v1/messages?beta=true", {"messages": []}, {"x-api-key": "dummy", "anthropic-beta": "b"})
        gateway.send("/v1beta/models/m:generateContent?key=dummy", {"contents": []})
        assert gateway.send("/v1/files/f", method="DELETE").status == 404
    claude, google = upstream.seen
    assert (claude.path, claude.headers["x-api-key"], claude.headers["anthropic-beta"]) == (
        "/v1/messages?beta=true",
        KEY,
        "b",
    )
    assert (google.path, google.headers["x-goog-api-key"]) == ("/v1beta/models/m:generateContent", KEY)


@pytest.mark.parametrize("spelling", ["real/key+1234=", r"real\/key\u002B1234\u003d"])
def test_a_key_that_an_error_echoes_reaches_neither_the_team_nor_the_cassette(live, recorder, monkeypatch, spelling):
    monkeypatch.setenv("TEST_KEY", "real/key+1234=")
    refusal = b'{"error": {"message": "%s is wrong"}}' % spelling.encode()
    with provider(lambda _: (401, JSON, refusal)) as upstream, live(upstream.url) as gateway:
        assert gateway.chat("hello")["message"] == "scrimmage-dummy-key is wrong"
    assert "is wrong" in repr(recorder.recordings()) and "key+1234" not in repr(recorder.recordings())
    assert "u002B" not in repr(recorder.recordings())


def test_requests_sent_at_once_cannot_all_slip_under_a_budget(live):
    refused = threading.Event()

    def answer(request):
        refused.wait(PATIENCE)
        return 200, JSON, b'{"choices": []}'

    with provider(answer) as upstream, live(upstream.url, [Budget(tokens=1500)], give_up=refused.set) as gateway:
        with ThreadPoolExecutor(2) as pool:
            statuses = pool.map(
                lambda text: gateway.send("/chat/completions", {"messages": [text]}).status,
                [{"role": "user", "content": letter * 4000} for letter in "ab"],
            )
            assert sorted(statuses) == [200, 400]
        assert len(upstream.seen) == 1


def test_a_model_with_no_price_is_not_asked_under_a_budget_in_dollars(live):
    with provider(lambda _: (200, JSON, b"{}")) as upstream, live(upstream.url, [Budget(usd=1)]) as gateway:
        assert "no price is known" in gateway.chat("x", model="home-made")["message"]
        assert upstream.seen == []


def test_conversations_keep_their_own_answers_and_order_and_take_faults(live, recorder, tmp_path):
    def count(request):
        if request.path == "/embeddings":
            return 200, JSON, b'{"data": "real"}'
        return 200, JSON, chat.write_reply(Reply(str(len(upstream.seen))), chat.read_prompt(request.body, ""), 1)

    with provider(count) as upstream, live(upstream.url) as gateway:
        assert [gateway.say(text) for text in ("BUILD add", "BUILD mul", "review it", "review it")] == list("1234")
        gateway.send("/v1/embeddings", {"input": "a"})

    source = lambda log: Replayed(log, recorder.recordings(), Placeholders({}))  # noqa: E731
    with serving(tmp_path, source=source, faults=[{"do": "cut_stream", "call": 3, "clean": True}]) as again:
        assert [again.say(text) for text in ("BUILD mul", "BUILD add")] == list("21")
        with pytest.raises(json.JSONDecodeError):
            again.say("review it")
        assert [again.say("review it") for _ in range(3)] == list("344")
        assert "+ BUILD sub" in again.chat("BUILD sub")["message"]
        assert "no reply" in again.chat("something else entirely")["message"]
        assert "(step 2)" in again.chat("BUILD add", {"role": "assistant", "content": "1"}, "more")["message"]
        assert again.send("/v1/embeddings", {"input": "a"}).data == b'{"data": "real"}'
        assert again.send("/v1/embeddings", {"input": "b"}).status == 400


def test_unnamed_agents_with_one_user_prompt_keep_their_answers_on_another_day(live, recorder, tmp_path):
    def own_name(request):
        prompt = chat.read_prompt(request.body, "")
        return 200, JSON, chat.write_reply(Reply(prompt.system.split()[2]), prompt, 1)

    def answers(gateway, names, day):
        return [gateway.say({"role": "system", "content": f"You are {name} on {day}"}, "go") for name in names]

    with provider(own_name) as upstream, live(upstream.url) as gateway:
        answers(gateway, ["ann", "bob"], "2031-01-02")
    with serving(tmp_path, source=lambda log: Replayed(log, recorder.recordings(), Placeholders({}))) as again:
        assert answers(again, ["bob", "ann"], "2032-11-30") == ["bob", "ann"]


def test_a_client_that_hangs_up_on_a_held_reply_is_recorded_and_not_blamed(tmp_path):
    async def until_gone(call):
        if call.number == 1:
            await call.request.hung_up()

    with serving(tmp_path, "main: [{times: 1, steps: [once]}]", hold=until_gone) as gateway:
        connection = http.client.HTTPConnection("127.0.0.1", gateway.port)
        connection.request("POST", f"{urlsplit(gateway.url).path}/chat/completions", '{"messages": []}')
        wait_until(lambda: gateway.data("model.requested"))
        connection.close()
        assert wait_until(lambda: gateway.data("model.failed"))[0]["hung_up"]
        assert gateway.say("x") == "once"
        assert gateway.data("observed.failure") == []


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format": 1, "exchanges": [{}]}', '{"format": 1', "\0"])
def test_a_damaged_cassette_is_refused_by_name(tmp_path, text):
    (tmp_path / "tape.json").write_text(text)
    with pytest.raises(UsageError, match=r"tape\.json"):
        cassette.load(tmp_path / "tape.json", ModelRecordings)


def test_a_runs_own_folder_is_no_drift_even_as_a_slug():
    first, second = (str(Scratch().workspace).replace("/", "-") for _ in range(2))
    assert first != second and steady(first) == steady(second)
