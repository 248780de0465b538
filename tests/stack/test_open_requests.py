"""A scripted user of a real server, whose requests stay open."""

from pathlib import Path

import pytest

from scrimmage.scenario.model import Scenario
from scrimmage.spec import SpecError
from tests.support import puppet
from tests.support.gateway import from_yaml
from tests.support.table import Case, check_case, run_table

SERVER = """
    import os, queue, select
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
    from puppet import ask

    approvals = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(500 if self.path == "/broken" else 200)
            self.send_header("content-type", "text/event-stream")
            self.send_header("set-cookie", "sid=s1; HttpOnly")
            self.end_headers()
            if self.path.startswith("/approve/"):
                approvals.put(f"{self.path[9:]} by {self.headers['cookie']}")
            elif self.path == "/refund":
                self.wfile.write(b'event: approval\\r\\ndata: {"type": "approval", ')
                self.wfile.write(b'"id": "a7"}\\r\\n\\r\\n')
                self.wfile.write(f"data: approved {approvals.get()}\\n\\n".encode())
            elif self.path == "/work":
                self.wfile.write(f"data: {ask('planner')}\\n\\n".encode())
                select.select([self.connection], [], [])
                if os.environ.get("BUG"):
                    ask("writer")

    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ["APP_PORT"])), Handler)
    print("up")
    server.serve_forever()
"""
SCENARIO = """
    workspace: app
    env: {URL: "http://127.0.0.1:${APP_PORT}"}
    services: {app: {run: exec python -S server.py, ready: up}}
    expected: {}
"""
REFUND = "{http: {post: '${URL}/refund', open: chat}}"
CANCEL = """
script: {"*": planned}
steps:
  - http: {post: "${URL}/work", open: chat}
  - wait: {output: planned, from: chat}
  - hang_up: chat
rules: [{never: {event: model.requested, after: user.cancelled}}]
"""

CASES = {
    "an approval": Case(f"""
        steps:
          - http: {{post: "${{URL}}/login", headers_as: {{COOKIE: Set-Cookie}}}}
          - {REFUND}
          - {{wait: {{output: {{json_path: $.type, value: approval}}, from: chat}}, as: {{ID: $.id}}}}
          - http: {{post: "${{URL}}/approve/${{ID}}", headers: {{cookie: "${{COOKIE}}"}}}}
          - {{wait: {{end: chat}}, reply: approved a7 by sid=s1}}
    """),
    "a hang-up": Case(CANCEL),
    "a hang-up that goes unnoticed": Case(
        CANCEL.replace("rules:", "  - wait: {event: model.requested, count: 2}\nenv: {BUG: 1}\nrules:"),
        "never",
        "came after user.cancelled",
    ),
    "a part that never comes": Case(
        f"steps: [{REFUND}, {{wait: {{output: a7, from: chat}}}}, {{wait: {{output: a7, from: chat, within: 50ms}}}}]",
        "steps",
        'it was waiting for "a7"; the server last sent:\nevent: approval\ndata: {"type"',
    ),
    "an error": Case(
        "steps: [{http: {post: '${URL}/broken', open: chat}}, {wait: {output: x, from: chat}}]", "steps", "answered 500"
    ),
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    files = {"app/server.py": SERVER, "app/puppet.py": Path(puppet.__file__).read_text()}
    yield from run_table(tmp_path_factory, SCENARIO, CASES, files)


@pytest.mark.parametrize("name", CASES)
def test_an_open_request(outcome, name):
    check_case(outcome, name, CASES[name])


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        (f"steps: [{REFUND}, {{hang_up: chats}}]", "did you mean chat?"),
        ("steps: [{wait: {output: x}}]", "for the program in `run`, and there is none"),
        ("steps: [{http: {get: 'http://127.0.0.1', open: chat}, reply: x}]", "an open request has no reply yet"),
        ("run: x\nsteps: [{press: y}]", "add tty: true"),
        ("run: x\nsteps: [{press: ctrl-shift}]", 'no key is called "ctrl-shift"'),
        ("run: x\nsetup: [{type: hi}]", "move this to steps"),
        ("run: x\nsteps: [{whenever: {output: '', type: y}}]", "give words of the question"),
    ],
)
def test_a_mistake_in_a_conversation_is_named(keys, says):
    with pytest.raises(SpecError) as raised:
        from_yaml(Scenario, f"expected: {{}}\n{keys}")
    assert says in str(raised.value)


def test_a_wait_for_an_event_ends_once_the_script_has_had_no_answer(project):
    project.write("app/server.py", SERVER)
    project.write("app/puppet.py", Path(puppet.__file__).read_text())
    steps = "    steps: [{http: {post: '${URL}/work', open: chat}}, {wait: done.claimed}]"
    [test] = project.run(SCENARIO + steps).tests.values()
    assert [failure["check"] for failure in test["failures"]] == ["script", "steps"]
    assert "gave up waiting for done.claimed" in test["failures"][1]["message"]
