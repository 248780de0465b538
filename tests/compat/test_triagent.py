"""Tri-agent case files. Those in the outside data end and delete things, so they are only ever loaded."""

import pytest

from scrimmage.scenario.load import load
from tests.support import Project, corpus

DAEMON = """
    import http.server, os

    class Echo(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"{self.path} {self.headers['x-who']} ".encode() + body)

    server = http.server.HTTPServer(("127.0.0.1", int(os.environ["THE_DAEMON_PORT"])), Echo)
    print("listening")
    server.serve_forever()
"""
CASES = r"""
    id: TAT-1
    name: command
    skip: {reason: not enabled}
    setup:
      environment: {WHO: world}
      fixtures: [seed.txt]
      state: {files: [{path: "${HOME}/.claude/state/queue.json", content: "[]"}]}
      commands: ["[[ -d ${HOME} ]] && mkdir made"]
    input:
      type: command
      command: {name: bash, args: [-c, 'cat - fixtures/seed.txt; echo HELLO ${WHO}'], stdin: typed}
    expected:
      stdout: {contains: [typed, seeded], regex: [hello world], flags: i}
      state:
        files: [{path: "${HOME}/.claude/state/queue.json", json_valid: true, content: {min_length: 2, max_length: 2}}]
        directories: [{path: made, exists: true}]
    teardown: {cleanup_files: ["${SCENARIO_DIR}/*.litter"]}
    ---
    id: TAT-2
    name: task
    dependencies: [TAT-1]
    input: {type: task, task: {id: TASK-1, assigned_agent: null}}
    expected: {exit_code: 0, stdout: {json_path: $.id, value: TASK-1}}
    ---
    id: TAT-3
    name: event
    input: {type: event, event: {type: budget.check, payload: {level: 3}}}
    expected: {events: [{type: budget.check, count: 1, payload: {json_path: $.payload.level, value: 3}}]}
    ---
    id: TAT-4
    name: file
    input: {type: file, file: {path: inbox/a.txt, content: dropped}, command: {name: cat, args: [inbox/a.txt]}}
    expected: {stdout: {exact: dropped}}
    ---
    id: TAT-5
    name: too long
    input: {type: command, command: {name: echo, args: [abc]}}
    expected: {stdout: {max_length: 2}}
    ---
    id: TAT-6
    name: no fixture
    setup: {fixtures: [absent.json], commands: ["touch ${SCENARIO_DIR}/touched"], mocks: [{target: x, response: y}]}
    input: {type: command, command: {name: "true"}}
    expected: {exit_code: 0}
    ---
    id: TAT-7
    name: meant to time out
    input: {type: command, command: {name: sleep, args: [600]}}
    timeout: {setup: 120, execution: 0.1}
    expected: {exit_code: 124}
    ---
    id: TAT-8
    name: too few agents
    input:
      type: event
      event: {type: agent.joined, agent: claude_1}
      agents: {required: [claude], concurrent: 9}
    expected: {exit_code: 0}
    ---
    name: fresh
    input: {type: command, command: {name: touch, args: [beat]}}
    expected: {state: {files: [{path: beat, freshness: {max_age_seconds: 600}}]}}
    ---
    name: stale
    input: {type: command, command: {name: touch, args: [-t, 200101010000, beat]}}
    expected: {state: {files: [{path: beat, freshness: {max_age_seconds: 600}}]}}
    ---
    name: variables
    setup: {environment: {PLACE: $HOME/x}}
    input: {type: command, command: {name: echo, args: [$PLACE, "${DAEMON_PID}", $NOBODY, "${LANG}"]}}
    expected: {stdout: "/home/x ${DAEMON_PID} $NOBODY C"}
    ---
    name: more columns
    input:
      type: command
      command: {name: python3, args: [-c, "import sqlite3; sqlite3.connect('d').execute('create table t(a)')"]}
    expected:
      state:
        database:
          - {query: "SELECT 1 AS a, 2 AS b", expected: {a: 1}, comparison: exact}
          - {query: "SELECT 1 AS a, 2 AS b", expected: {a: 2}, comparison: exact}
          - {query: SELECT 1, expected: 5, comparison: exists}
"""
API = """
    id: TAT-9
    name: api
    setup: {services: [{name: the-daemon, action: start, wait_for: "healthcheck:ready"}]}
    input: {type: api, api: {endpoint: /tasks, method: POST, headers: {X-Who: me}, query: {n: 1}, body: {id: T}}}
    expected: {exit_code: 0, stdout: {contains: ['/tasks?n=1 me', '"T"']}}
"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("triagent"))
    project.write("fixtures/seed.txt", "seeded\n")
    project.write("cases/scrimmage.yaml", "defaults: {run: tee events.jsonl}")
    project.write("cases/all.yaml", CASES)
    project.write("cases/old.litter", "")
    project.write("api/daemon.py", DAEMON)
    project.write(
        "api/scrimmage.yaml",
        "defaults: {services: {the-daemon: {run: python $SCENARIO_DIR/daemon.py, ready: listening}}}",
    )
    project.write("api/api.yaml", API)
    yield project.run(project.path)
    project.close()


@pytest.mark.parametrize("name", ["command", "task", "event", "file", "api", "meant to time out", "fresh", "variables"])
def test_each_kind_of_input_works(outcome, name):
    assert (outcome.tests[name]["status"], outcome.tests[name]["failures"]) == ("PASS", [])


def test_translated_checks_can_fail(outcome):
    assert [failure["check"] for failure in outcome.tests["too long"]["failures"]] == ["stdout"]
    assert [failure["check"] for failure in outcome.tests["too few agents"]["failures"]] == ["concurrent_agents"]
    assert "beat was last written" in outcome.tests["stale"]["failures"][0]["message"]


def test_a_variable_that_is_not_set_is_named(outcome):
    assert [warning.split()[0] for warning in outcome.tests["variables"]["warnings"]] == ["DAEMON_PID", "NOBODY"]


def test_no_variable_of_a_run_is_called_unset(project):
    case = "{services: {a-b: sleep 600}, input: {type: command, command: {name: env, args: [%s]}}, expected: {}}"
    names = [line.partition("=")[0] for line in project.run(case % "").history().output().splitlines()]
    test = project.run(case % ", ".join(f"X=${name}" for name in names)).test
    assert "A_B_PORT" in names and (test["status"], test["warnings"]) == ("PASS", [])


def test_what_a_query_does_not_compare_is_said(outcome):
    test = outcome.tests["more columns"]
    assert [failure["expected"] for failure in test["failures"]] == [{"a": 2}]
    for said in ("does not compare `expected`", "only those in `expected` were compared", "has 5, which `exists`"):
        assert said in str(test["warnings"])


def test_a_missing_fixture_fails_the_setup_before_anything_is_touched(outcome):
    test = outcome.tests["no fixture"]
    assert test["failure_type"] == "setup" and "absent.json is missing" in test["failures"][0]["message"]
    assert any("mocks" in warning for warning in test["warnings"])
    assert sorted(file.name for file in (outcome.folder / "cases").iterdir()) == ["all.yaml", "scrimmage.yaml"]


def test_the_published_cases_load(project):
    folder = corpus("tri-agent")
    for file in sorted((folder / "cases").iterdir()):
        assert load([file]), file
    checked = project.scrimmage("validate", folder)
    assert checked.code == 0 and "valid: 10 tests in 9 files" in checked.stdout, checked
    assert "the fixture empty-task-queue.json is missing" in checked.stdout and "pkill" in checked.stdout
    assert "TAT-0602" in project.scrimmage("list", folder).stdout
