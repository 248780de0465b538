"""Each fault, as a real team meets it."""

import json

import pytest

from tests.support import EXAMPLES
from tests.support.races import scenario, team

CLIENTS = """
import json, time
import anthropic, openai

TOOL = {"name": "write", "description": "", "parameters": {"type": "object"}}
HELLO = [{"role": "user", "content": "hello"}]

def chat(stream):
    client = openai.OpenAI(max_retries=0, base_url=os.environ["SCRIMMAGE_URL"] + f"/a/chat-{stream}/v1")
    tools = [{"type": "function", "function": TOOL}]
    reply = client.chat.completions.create(model="m", messages=HELLO, tools=tools, stream=stream)
    if stream:
        return [chunk.choices[0].finish_reason for chunk in reply if chunk.choices][-1]
    message = reply.choices[0].message
    return [[c.function.name, json.loads(c.function.arguments)] for c in message.tool_calls or []] or message.content

def messages():
    client = anthropic.Anthropic(max_retries=0, base_url=os.environ["SCRIMMAGE_URL"] + "/a/messages")
    return client.messages.create(model="m", max_tokens=9, messages=HELLO).content[0].text

def attempt(call, *arguments):
    try:
        return call(*arguments)
    except (openai.APIStatusError, anthropic.APIStatusError) as error:
        return [type(error).__name__, error.status_code, error.response.headers.get("retry-after")]
    except Exception as error:
        return "broken JSON" if isinstance(error, json.JSONDecodeError) else "broken connection"

plain, streamed = [attempt(chat, False) for _ in range(9)], [attempt(chat, True) for _ in range(4)]
print(json.dumps([plain, streamed, attempt(messages)]))
"""
PLAIN = [
    ({"do": "http", "status": 429, "retry_after": 7}, ["RateLimitError", 429, "7"]),
    ({"do": "http"}, ["InternalServerError", 500, None]),
    ({"do": "hang", "for": "10ms"}, "broken connection"),
    ({"do": "cut_stream"}, "broken connection"),
    ({"do": "malformed"}, "broken JSON"),
    ({"do": "empty"}, ""),
    ({"do": "unknown_tool"}, [["no_such_tool", {}]]),
    ({"do": "bad_args"}, [["write", {"unexpected_argument": True}]]),
    ({"do": "delay", "for": "200ms"}, "fine"),
]
STREAMED = [
    ({"do": "cut_stream"}, "broken connection"),
    ({"do": "cut_stream", "clean": True, "for": "10ms"}, None),
    ({"do": "malformed"}, "broken JSON"),
]
TEAMS = {
    "pair": """
        def housemates():
            ask("a", "1"), ask("b", "1"), ask("a", "2")
        status = os.waitpid(fork(housemates), 0)[1]
        print(os.waitstatus_to_exitcode(status), ask("c", "1"))
    """,
    "idler": """
        import signal
        def idle():
            ask("a", "1"), log("task.started", "a", "t"), signal.pause()
        print(os.waitstatus_to_exitcode(os.waitpid(fork(idle), 0)[1]))
    """,
    "files": """
        write("state.json", "0123456789"), write("notes", "mine"), write("../outside", "mine")
        os.symlink("../outside", "link.json")
        ask("a", "1")
        print(open("state.json", "rb").read(), read("notes"), read("link.json"))
    """,
    "impatient": """
        import time
        address, raw = request("a", "1")
        with socket.create_connection(address) as connection:
            connection.sendall(raw)
            while '"hang"' not in read(os.environ["HISTORY"]).partition("\\n")[2]:
                time.sleep(0.01)
        print(ask("a", "1"))
    """,
    "hasty": """
        try:
            ask("a", "1")
        except ModelError:
            ask("a", "1")
    """,
    "daemon": """
        import signal
        print("up"), ask("d", "1"), signal.pause()
    """,
    "once": "ask('a', '1')",
}


def at_calls(agent, rows):
    return [fault | {"agent": agent, "call": call} for call, (fault, _) in enumerate(rows, 1)]


@pytest.fixture(scope="module")
def ran(shared):
    for name, code in (TEAMS | {"clients": CLIENTS}).items():
        team(shared, name, code)
    overloaded = {"do": "http", "status": 529, "agent": "messages"}
    sleeper = {"db": {"run": "echo up; exec sleep 600", "ready": "up"}}
    daemon = {"db": {"run": 'python -S -B "$SCENARIO_DIR/daemon.py"'}}
    ask = 'python -S -B "$SCENARIO_DIR/once.py"'

    def waits(type, count=1):
        return {"wait": {"event": {"type": type, "data": {"name": "db"}}, "count": count}}

    cases = {
        "clients": {
            "run": ["python", "-B", "${SCENARIO_DIR}/clients.py"],
            "faults": [*at_calls("chat-False", PLAIN), *at_calls("chat-True", STREAMED), overloaded],
        },
        "kill": {"team": "pair", "faults": [{"do": "kill", "agent": "a", "call": 2}]},
        "kill after": {
            "team": "idler",
            "events": [{"file": "events.jsonl"}],
            "faults": [{"do": "kill", "after": "task.started"}],
        },
        "pause": {"team": "once", "faults": [{"do": "pause", "agent": "a", "for": "300ms"}]},
        "files": {
            "faults": [
                {"do": "corrupt_file", "path": "*.json", "call": 1},
                {"do": "corrupt_file", "path": "notes", "content": "lost", "after": "model.requested"},
            ]
        },
        "hang": {
            "team": "impatient",
            "env": {"HISTORY": str(shared.path / "out/t-hang/history.jsonl")},
            "faults": [{"do": "hang", "call": 1}],
        },
        "hasty": {"faults": [{"do": "http", "status": 429, "retry_after": "1h", "call": 1}], "rules": ["backs_off"]},
        "never": {"team": "once", "faults": [{"do": "http", "agent": "a", "call": 2}]},
        "restart service": {
            "team": "once",
            "services": sleeper,
            "steps": [waits("service.ready", 2)],
            "faults": [{"do": "restart", "service": "db", "call": 1}],
        },
        "kill service": {
            "run": "true",
            "services": sleeper,
            "steps": [ask, waits("process.exited")],
            "faults": [{"do": "kill", "service": "db", "after": "model.replied"}],
        },
        "agent in a service": {
            "run": "true",
            "services": daemon,
            "steps": [waits("process.exited")],
            "faults": [{"do": "kill", "agent": "d"}],
        },
    }
    return shared.run(scenario(shared, cases), "--out", "out")


def outcome(ran, case):
    assert ran.tests[case]["status"] == "PASS", ran.tests[case]["failures"]
    history = ran.history(case)
    return history.output().strip(), history.of("fault.injected"), history


def test_official_clients_take_each_fault_for_what_it_is(ran):
    printed, injected, history = outcome(ran, "clients")
    plain, streamed, overloaded = json.loads(printed)
    assert [seen or "" for seen in plain] == [seen for _, seen in PLAIN]
    assert streamed == [*(seen for _, seen in STREAMED), "stop"]
    assert overloaded[1] == 529
    assert [event.data["fault"] for event in injected] == list(range(13))
    delayed = history.latest("model.replied", agent="chat-False")
    assert delayed.t - history.at(delayed.data["request"]).t >= 0.15


def test_kill_finds_the_process_by_its_connection_and_names_all_who_live_in_it(ran):
    printed, [kill], _ = outcome(ran, "kill")
    assert (printed, kill.agent, kill.data["agents"], kill.data["call"]) == ("-9 fine", "a", ["a", "b"], 2)


def test_kill_after_an_event_needs_no_further_request(ran):
    printed, [kill], history = outcome(ran, "kill after")
    assert (printed, kill.agent) == ("-9", "a")
    assert history.latest("task.started", before=kill)


def test_a_paused_process_goes_on(ran):
    _, [pause], history = outcome(ran, "pause")
    assert history.latest("process.exited").t - pause.t >= 0.25


def test_files_are_corrupted_but_not_through_a_link_that_leaves_the_workspace(ran):
    printed, injected, _ = outcome(ran, "files")
    assert printed == r"b'01234\x00\xff\xfe' lost mine"
    assert sorted(event.data["path"] for event in injected) == ["notes", "state.json"]


def test_a_hang_lasts_until_the_client_gives_up(ran):
    printed, _, history = outcome(ran, "hang")
    assert (printed, [event.data["call"] for event in history.of("model.replied")]) == ("fine", [2])


@pytest.mark.parametrize(("case", "check"), [("hasty", "backs_off"), ("never", "faults_fired")])
def test_the_rules_about_faults_can_fail(ran, case, check):
    assert [failure["check"] for failure in ran.tests[case]["failures"]] == [check]


def test_a_report_does_not_pass_off_progress_after_a_fault_as_success(shared, ran):
    assert "Of 1 run with a fault, 1 did not pass." in shared.scrimmage("report", ran.dir("hasty")).stdout


@pytest.mark.parametrize(("case", "starts"), [("restart service", 2), ("kill service", 1), ("agent in a service", 1)])
def test_faults_reach_services_and_the_death_is_not_blamed_on_them(ran, case, starts):
    _, [fault], history = outcome(ran, case)
    exits = [event for event in history.of("process.exited") if event.data["name"] == "db"]
    assert (len(exits), exits[0].data["exit_code"], exits[0].seq > fault.seq) == (starts, 137, True)


def test_messages_are_dropped_and_duplicated(project):
    send = [{"board": {"call": "send_message", "agent": "a", "args": {"to": "b", "text": f"m{n}"}}} for n in (1, 2, 3)]
    keys = {
        "agents": {"a": {}, "b": {}},
        "board": {"enforce": True},
        "faults": [{"do": "drop_message", "agent": "a", "call": 1}, {"do": "duplicate_message", "to": "b", "call": 3}],
        "steps": [
            *send,
            {
                "board": {"call": "read_inbox", "agent": "b"},
                "reply": {"json_path": "$..text", "value": ["m2", "m3", "m3"]},
            },
        ],
        "rules": ["no_leaks"],
    }
    ran = project.run(json.dumps(keys))
    assert ran.code == 0, ran
    assert [event.data["do"] for event in ran.history().of("fault.injected")] == ["drop_message", "duplicate_message"]


def test_kill_reaches_an_agent_of_a_roster(project):
    text = (EXAMPLES / "roster/1-pair.yaml").read_text() + "\nfaults: [{do: kill, agent: builder, call: 1}]\n"
    history = project.run(text).history()
    [kill] = history.of("fault.injected")
    died = next(event for event in history.of("process.exited") if event.data["pid"] == kill.data["pid"])
    assert (died.agent, died.data["exit_code"]) == ("builder", 137)
