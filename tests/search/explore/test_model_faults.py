"""The faults of a real model in whole runs: judged, explored, shrunk, replayed, and with other sources of replies."""

import json

import pytest
import yaml

from scrimmage.checks.rules.patterns import never
from scrimmage.exchange.faults.fault import Fault
from scrimmage.history import EventPattern
from scrimmage.spec import SpecError, read
from tests.support.gateway import provider, serving
from tests.support.races import scenario, team

AGENT = """
    from http.client import HTTPConnection

    def chat(messages):
        host, _, path = os.environ["OPENAI_BASE_URL"].removeprefix("http://").partition("/")
        tools = [{"type": "function", "function": {"name": "look"}}]
        for attempt in range(3):
            connection = HTTPConnection(host)
            body = json.dumps({"model": "gpt-4o", "messages": messages, "tools": tools})
            connection.request("POST", f"/{path}/chat/completions", body)
            response = connection.getresponse()
            if response.status == 200:
                return json.load(response)["choices"][0]["message"]
        sys.exit("gave up")

    for task in ("Study cats.", "Study dogs."):
        messages = [{"role": "user", "content": task}]
        for turn in range(int(os.environ.get("TURNS", 6))):
            reply = chat(messages)
            if not reply.get("tool_calls"):
                print(reply["content"])
                break
            [call] = reply["tool_calls"]
            json.loads(call["function"]["arguments"])
            messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": "seen"}]
"""
SCRIPT = {"main": [{"steps": [{"call": "look", "args": {"at": "all"}}, "Done."]}]}
REPEAT = {"do": "repeat", "call": 2}
CASES = {
    "stops in time": {"faults": [REPEAT], "rules": [{"no_loops": 6}]},
    "stops late": {"faults": [REPEAT], "rules": [{"no_loops": 3}]},
    "unbounded": {"faults": [REPEAT], "env": {"TURNS": "9999"}, "max_requests": 12},
    "one turn": {"faults": [REPEAT | {"call": 1}], "env": {"TURNS": "1"}},
    "refused": {"faults": [{"do": "decline"}], "models": {"context_window": 1}},
    "by chance": {"faults": [{"do": "http", "chance": 0.999, "when": "dogs", "lasting": True}]},
}


@pytest.fixture(scope="module")
def ran(shared):
    team(shared, "agent", AGENT)
    cases = {name: case | {"team": "agent"} for name, case in CASES.items()}
    return shared.run(scenario(shared, cases, script=SCRIPT))


def failures(outcome, case):
    return {failure["check"]: failure["message"] for failure in outcome.tests[case]["failures"]}


@pytest.mark.parametrize(("case", "broken"), [("stops in time", []), ("stops late", ["no_loops"])])
def test_no_loops_tells_whether_a_team_stops_a_repeating_model_in_time(ran, case, broken):
    assert list(failures(ran, case)) == broken
    assert len(ran.history(case).of("fault.injected")) == 5
    assert ran.history(case).output() == "Done.\n"


def test_a_team_that_never_stops_a_repeating_model_ends_at_max_requests(ran):
    assert "more than 12 model requests" in failures(ran, "unbounded")["max_requests"]


@pytest.mark.parametrize(("case", "why"), [("one turn", "nothing to repeat"), ("refused", "own refusal came first")])
def test_a_fault_that_could_not_fire_says_why(ran, case, why):
    assert why in failures(ran, case)["faults_fired"]


def test_a_replay_begins_a_lasting_fault_once_and_where_it_began(shared, ran):
    replay = shared.scrimmage("replay", ran.dir("by chance"), "--json")
    hits = [(hit.data["fault"], hit.data["call"], hit.data["since"]) for hit in replay.history().of("fault.injected")]
    assert hits == [(0, 3, 3), (0, 4, 3), (0, 5, 3)]
    assert "diverged" not in " ".join(replay.test["warnings"])


@pytest.mark.parametrize(
    ("kind", "check", "told"),
    [
        ("truncate", "exit_code", "ran into the token limit"),
        ("repeat", "max_requests", "the one before, and so on for"),
    ],
)
def test_explore_finds_the_bug_and_writes_a_test_that_fails_again(project, kind, check, told):
    team(project, "agent", AGENT)
    file = scenario(project, {"agent": {"env": {"TURNS": "9999"}}}, script=SCRIPT, max_requests=8)
    outcome = project.scrimmage("explore", file, "--fault-kind", kind, "--json", "-j", 1)
    [found] = outcome.json["exploration"].values()
    assert told in found["story"][0] and found["reproduced"], outcome
    regression = project.path / found["regression"]
    assert [fault["do"] for fault in yaml.safe_load(regression.read_text())["faults"]] == [kind]
    assert check in project.run(regression).broken


def test_a_live_or_replayed_model_is_asked_nothing_while_it_repeats(project):
    def answer(request):
        message = {"role": "assistant", "content": "Done."}
        if b"seen" not in request.body:
            call = {"id": f"c{len(upstream.seen)}", "type": "function", "function": {"name": "look", "arguments": "{}"}}
            message = {"role": "assistant", "tool_calls": [call]}
        reply = {"choices": [{"message": message}], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}
        return 200, {"content-type": "application/json"}, json.dumps(reply).encode()

    team(project, "agent", AGENT)
    with provider(answer) as upstream:
        file = scenario(project, {"agent": {"faults": [REPEAT]}}, models={"openai": upstream.url}, script={})
        live = project.run(file, "--models", "record", env={"OPENAI_API_KEY": "a-dummy-key"})
    assert len(upstream.seen) == 3
    for outcome in (live, project.run(file, "--models", "replay")):
        assert outcome.code == 0, outcome
        assert [call.data.get("fault") for call in outcome.history().of("tool.called")] == [None, *["repeat"] * 5, None]


def test_a_roles_default_play_takes_the_displaced_step_again(project):
    outcome = project.run("""
        goal: Write it.
        agents:
          builder: {backend: builtin, role: builder}
          reviewer: {backend: builtin, role: reviewer}
        tasks: {api: {}}
        faults: [{do: truncate, agent: builder, call: 1}, {do: repeat, agent: builder, call: 3, times: 2}]
        rules: [tasks_completed, no_loops]
    """)
    assert outcome.code == 0, outcome


@pytest.mark.parametrize(
    "fault", [{"do": "kill", "lasting": True}, {"do": "drop_message", "lasting": True}, {"do": "empty", "code": "x"}]
)
def test_a_key_that_means_nothing_to_a_fault_is_refused(fault):
    with pytest.raises(SpecError, match=f"means nothing to {fault['do']}"):
        read(Fault, fault | {"call": 1})


def test_a_stream_error_needs_the_status_of_an_error():
    with pytest.raises(SpecError, match="200 is not the status of an error"):
        read(Fault, {"do": "stream_error", "status": 200})


def test_a_call_that_was_cut_is_no_call_unless_a_pattern_asks_for_it(tmp_path):
    with serving(tmp_path, "main: [{steps: [{call: pay, args: '{\"to', stop: length}]}]") as gateway:
        gateway.chat("go")
    assert never(gateway.history, read(EventPattern, "tool.called")).outcome == "pass"
    assert never(gateway.history, read(EventPattern, {"type": "tool.called", "data": {"cut": True}})).outcome == "fail"
