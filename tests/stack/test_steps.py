"""The driver's steps, against a real HTTP service, a real program and the board."""

import json

import pytest

from tests.support.table import Case, check_case, run_table

SERVER = """
    import json, os, socketserver

    class Echo(socketserver.StreamRequestHandler):
        def handle(self):
            request = self.rfile.readline().decode().split()
            lines = iter(lambda: self.rfile.readline().decode().strip(), "")
            headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
            body = self.rfile.read(int(headers.get("content-length", 0))).decode()
            if request[1] == "/hang":
                self.rfile.read()
            answer = json.dumps({"method": request[0], "target": request[1], "headers": headers, "body": body})
            status, size = 404 if request[1] == "/missing" else 200, len(answer) + (request[1] == "/short")
            self.wfile.write(f"HTTP/1.0 {status} x\\r\\nContent-Length: {size}\\r\\n\\r\\n{answer}".encode())

    server = socketserver.TCPServer(("127.0.0.1", int(os.environ["ECHO_PORT"])), Echo)
    print("up")
    server.serve_forever()
"""
SCENARIO = """
    env: {URL: "http://127.0.0.1:${ECHO_PORT}"}
    events: [{stdout: {'^done (?P<task>\\w+)': task.completed}}]
    rules: [no_leaks]
"""
ECHO = 'services: {echo: {run: [python, -IuS, "${SCENARIO_DIR}/echo.py"], ready: up, grace: 3m}}\n'


def steps(text, *failure, before=""):
    return Case(f"{before}steps: [{text}]", *(("steps", *failure) if failure else ()))


CASES = {
    "http": Case(
        ECHO
        + """steps:
  - {run: "echo 'a&b (c'", as: ODD}
  - http: {post: "${URL}/é x", query: {q: "${ODD}"}, headers: {X-Odd: "${ODD}"}, json: {id: "${ODD}"}}
    reply: {json_path: $.target, value: "/%C3%A9%20x?q=a%26b+%28c", regex: 'x-odd": "${ODD}"'}
    as: {BODY: $.body, METHOD: $.method}
  - {run: 'echo "$METHOD $BODY"', reply: {exact: 'POST {"id":"a&b (c"}'}}
  - http: {delete: "${URL}/missing", status: 404}"""
    ),
    "http status": steps("{http: '${URL}/missing'}", "/missing answered 404", before=ECHO),
    "http hangs": steps("{http: '${URL}/hang', timeout: 50ms}", "did not finish within 0.05 s", before=ECHO),
    "http cut short": steps("{http: '${URL}/short'}", "the answer was cut short", before=ECHO),
    "header injection": steps('{http: {get: "${URL}", headers: {a: "b\\r\\nc: d"}}}', "Invalid header", before=ECHO),
    "unset port": steps("{http: '${URL}'}", "names a variable that is not set"),
    "command": steps(
        "'true', {run: echo oops >&2; exit 3, name: migrate}, 'false'", "steps 2 (migrate): it exited with 3"
    ),
    "wanted exit code": steps("{run: exit $CODE, env: {CODE: 3}, exit_code: 3}"),
    "no such program": steps("{run: [no-such-program]}", "No such file or directory: no-such-program"),
    "command hangs": steps("{run: sleep 600, timeout: 50ms}", "did not finish"),
    "slow step": Case("steps: [{sleep: 20ms, warn_after: 1ms}]", None, "over the warning level"),
    "reply": steps("{run: echo no, reply: 'yes'}", "the reply does not contain 'yes'; it was: no"),
    "kept text is never code": steps(
        "{run: \"echo '$(touch hit)'\", as: X}, 'echo ${X}', {expect: {state: {files: [{path: hit, exists: false}]}}}"
    ),
    "regex group": steps("{run: echo id=7, reply: {regex: 'id=(?P<ID>\\d)'}}, 'test $ID = 7'"),
    "nothing to keep": steps("{run: 'echo {}', as: {ID: $.id}}", "ID cannot be kept"),
    "setup keeps values": Case("setup: [{run: echo 7, as: N}]\nrun: test $N = 7"),
    "stdin": Case(
        "run: cat\nsteps: [{stdin: done a}, {wait: {type: task.completed, task: a}}]\nexpected: {stdout: done}"
    ),
    "events before the wait": steps(
        "echo done a; echo done b, {wait: {event: {task: b}}}, {wait: task.completed, as: {T: $.task}}, test $T = a"
    ),
    "one event ends one wait": steps(
        "echo done a, {wait: task.completed}, {wait: {event: task.completed, within: 20ms}}",
        "no task.completed came within 0.02 s, apart from 1 that earlier waits took",
    ),
    "too few events": steps("echo done a, {wait: {event: task.completed, count: 2, within: 20ms}}", "only 1 of 2"),
    "until": steps('{wait: {until: {run: echo x >> tries; cat tries, reply: "x\\nx\\nx"}}}'),
    "until never": steps("{wait: {until: {expect: {state: {files: [a]}}}, within: 20ms}}", "after 0.02 s,"),
    "expect": steps("{write: {path: d/a, content: x}}, {expect: {state: {files: [{path: d/a, content: y}]}}}", "'y'"),
    "expect events": steps("echo done a, {expect: {events: [{type: task.completed, count: 2}]}}", "1 time, not 2"),
    "repeat": Case(
        """steps:
  - repeat:
      each: [a, b]
      steps:
        - repeat: {times: 2, steps: {write: {path: log, content: "${ITEM}${TURN} ", append: true}}}
        - write: {path: log, content: "${TURN}; ", append: true}
  - repeat: {for: 30ms, every: 1h, steps: {write: {path: log, content: once, append: true}}}
  - repeat: {times: 2, soak: 1h, steps: {sleep: 0}}
expected: {state: {files: [{path: log, content: {exact: "a1 a2 1; b1 b2 2; once"}}]}}"""
    ),
    "failing turn": steps("{repeat: {times: 5, steps: ['test $TURN != 3']}}", "steps 1, turn 3, step 1 (run)"),
    "board": steps(
        "{board: {call: send_message, args: {text: hello}}}, {board: read_channel, reply: hello}", before="board: {}\n"
    ),
    "board refuses": steps("{board: sned_message}", "did you mean send_message?", before="board: {}\n"),
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    yield from run_table(tmp_path_factory, SCENARIO, CASES, {"echo.py": SERVER})


@pytest.mark.parametrize("name", CASES)
def test_step(outcome, name):
    check_case(outcome, name, CASES[name])


def test_a_step_is_logged_with_request_reply_and_time(outcome):
    history = outcome.history("http")
    started, finished = history.of("step.started")[1], history.of("step.finished")[1]
    assert started.data["request"]["json"] == {"id": "a&b (c"}
    assert json.loads(finished.data["reply"])["method"] == "POST"
    assert finished.data["step"] == "steps 2"
    assert 0 < finished.data["duration_ms"] <= (finished.t - started.t) * 1000 + 0.1
    [slept] = outcome.history("slow step").of("step.finished")
    assert slept.data["duration_ms"] >= 19  # The loop's timers are exact only to a millisecond.


def test_a_failed_step_ends_the_run(outcome):
    assert [event.data["ok"] for event in outcome.history("command").of("step.finished")] == [True, False]


def test_settings_from_the_environment_scale_timeouts_and_soak(project):
    scenario = """
        steps:
          - repeat: {times: 2, soak: 2s, steps: {sleep: 0}}
          - wait: {event: nothing, within: 100s}
        timeout: 100h
        rules: [no_leaks]
    """
    outcome = project.run(scenario, env={"SCRIMMAGE_TIME_SCALE": "0.001", "SCRIMMAGE_SOAK": "0.1"})
    assert "within 0.1 s" in outcome.broken["steps"]
    assert outcome.history().of("step.finished")[2].data["duration_ms"] >= 190


def test_a_secret_that_a_step_sends_is_neither_stored_nor_held_against_the_team(project):
    scenario = """
        pass_env: [API_TOKEN]
        steps: [{write: {path: a, content: "Bearer ${API_TOKEN}"}}, 'grep -q "$API_TOKEN" a']
        rules: [no_secrets]
    """
    outcome = project.run(scenario, env={"API_TOKEN": "made-up-for-this-test"})
    assert outcome.code == 0, outcome
    assert outcome.history().of("step.started")[0].data["request"]["content"] == "Bearer ${API_TOKEN}"


def test_mistakes_in_steps_are_reported_together(project):
    scenario = """
        services: {a-b: x, a_b: x}
        steps:
          - {run: x, http: "http://localhost"}
          - {http: localhost/x}
          - {signal: {service: a-b, send: BOOM}}
          - {restart: ab}
          - {repeat: {steps: [x]}}
        rules: [no_leaks]
    """
    outcome = project.scrimmage("validate", project.write("s.yaml", scenario))
    assert outcome.code == 2
    for part in ("both run and http", "is not a URL", 'no signal is called "BOOM"', "no service is", "for ever"):
        assert part in outcome.stderr


def test_an_expect_names_the_check_that_fails_on_the_real_text(project):
    scenario = """
        pass_env: [DB_PASSWORD]
        services: {db: {run: echo "$DB_PASSWORD"; echo up; sleep 600, ready: up}}
        steps: [{expect: {logs: {db: {regex: "^hunter2-[a-z]+"}}, state: {files: [{path: absent.txt}]}}}]
        rules: [no_leaks]
    """
    outcome = project.run(scenario, env={"DB_PASSWORD": "hunter2-correcthorse"})
    assert outcome.broken == {"steps": "steps 1 (expect): absent.txt does not exist"}
