"""Every kind of expectation holds when it should and fails when it should, on a real process."""

import os

import pytest

from scrimmage.checks.expected import Expected, judge_expected
from scrimmage.checks.expected.output import judge_text
from scrimmage.history import TextMatcher
from scrimmage.sandbox.meter import Trend
from scrimmage.spec import SpecError, read
from tests.support import history_of
from tests.support.table import Case, check_case, run_table

TEAM = """
    import sqlite3, sys
    database = sqlite3.connect("state.db")
    database.execute("CREATE TABLE tasks (id, status, ok)")
    database.executemany("INSERT INTO tasks VALUES (?, ?, ?)", [("a", "done", 1), ("b", "done", 0), ("c", None, 0)])
    database.commit()
"""
SCENARIO = """
    workspace: project
    run: |
      echo DONE; echo careful >&2; cp "$SCENARIO_DIR/events.jsonl" .
      printf '{"limit": 5}' > "$HOME/out.json"; chmod 640 "$HOME/out.json"; touch -d 2001-01-01 old; mkfifo pipe
    events: [{file: events.jsonl}]
    rules: [no_leaks]
"""
EVENTS = """
    {"type": "daemon.started"}
    {"type": "agent.joined", "agent": "claude_1", "family": "anthropic"}
    {"type": "agent.joined", "agent": "codex_1", "family": "openai"}
    {"type": "agent.joined", "agent": "gemini_1"}
    {"type": "task.queued", "payload": {"task_id": "T-1"}}
    {"type": "task.started", "agent": "claude_1", "task": "a"}
    {"type": "task.submitted", "agent": "claude_1", "task": "a"}
    {"type": "review.approved", "agent": "codex_1", "task": "a"}
    {"type": "task.completed", "agent": "claude_1", "task": "a"}
    {"type": "task.started", "agent": "codex_1", "task": "b"}
    {"type": "agent.left", "agent": "gemini_1", "reason": "crashed"}
"""
SLEEPER = "events: null\nrun: 'sleep 600 & echo $! > pid; until grep -aq ^sleep /proc/$!/cmdline; do :; done'\n"
HUNGRY = """
services:
  hog:
    run: [python, -c, "import time; held = b'x' * 2**26; print('full'); time.sleep(600)"]
    ready: full
"""


def file(entry, *failure):
    return Case(f"expected: {{state: {{files: [{entry}]}}}}", *(("state.files", *failure) if failure else ()))


def query(sql, rest, *failure):
    setup = 'setup: python -I -S "$SCENARIO_DIR/fill.py"\n'
    expected = f'expected: {{state: {{database: [{{query: "{sql}", {rest}}}]}}}}'
    return Case(setup + expected, *(("state.database", *failure) if failure else ()))


def expect(text, *failure):
    return Case(f"expected: {{{text}}}", *failure)


CASES = {
    "output": expect("exit_code: 0, stdout: {exact: DONE}, stderr: {regex: ^care, not_contains: error}"),
    "exit code": Case("run: echo oops >&2; exit 3", "exit_code", "exited with 3, not 0; stderr ends: oops"),
    "stdout": expect("stdout: FAILED", "stdout", "does not contain 'FAILED'"),
    "stderr": expect("stderr: {empty: true}", "stderr", "is not empty"),
    "files": file(
        f"{{path: '${{HOME}}/out.json', permissions: 0640, owner: {os.getuid()}, updated_within: 1h}}, "
        "{path: ~/out.json, content: {json_path: $.limit, value: 5}}, {path: gone, exists: false}, ., "
        "{path: wide.txt, content: {regex: '^héllo$'}}"
    ),
    "missing file": file("odl", "odl does not exist; did you mean old?"),
    "unwanted file": file("{path: old, exists: false, description: tidy}", "tidy: old exists, and should not"),
    "newest match": file("{path: '*l*', content: daemon.started}, {path: '*.log', exists: false}"),
    "unwanted match": file("{path: 'o*', exists: false}", "o* exists, and should not"),
    "content": file("{path: ~/out.json, content: six}", "does not contain 'six'"),
    "permissions": file("{path: ~/out.json, permissions: 600}", "has the permissions 640, not 600"),
    "owner": file("{path: old, owner: somebody-else}", "not somebody-else"),
    "stale file": file("{path: old, updated_within: 60s}", "not within 60 s"),
    "named pipe": file("{path: pipe, content: x}", "not a regular file"),
    "unnamed count": query("SELECT COUNT(*) FROM tasks", "expected: {count: 3}"),
    "rows": query("SELECT id, ok FROM tasks LIMIT 2", "path: state.db, expected: [{id: a, ok: true}, [b, 0]]"),
    "null": query("SELECT status FROM tasks WHERE id = 'c'", "expected: {status: null}"),
    "subset": query("SELECT * FROM tasks", "expected: {id: b}, comparison: contains"),
    "row count": query("SELECT * FROM tasks", "expected: 3, comparison: count"),
    "exact": query("SELECT COUNT(*) AS n FROM tasks", "expected: {n: 5}", 'returned {"n": 3}, not {"n": 5}'),
    "extra column": query("SELECT id, ok FROM tasks LIMIT 1", "expected: {id: a}", 'not {"id": "a"}'),
    "extra row": query("SELECT id FROM tasks", "expected: {id: a}", 'not {"id": "a"}'),
    "contains": query("SELECT * FROM tasks", "expected: {id: b, ok: 1}, comparison: contains", "does not contain"),
    "count": query("SELECT * FROM tasks", "expected: 2, comparison: count", "returned 3 rows, not 2"),
    "exists": query("SELECT * FROM tasks WHERE 0", "comparison: exists", "returned 0 rows"),
    "bad query": query("SELECT * FROM taks", "comparison: exists", "no such table: taks"),
    "read only": query("DELETE FROM tasks", "expected: []", "readonly"),
    "no copies": query("VACUUM INTO 'copy.db'", "expected: []", "attached"),
    "no database": query("SELECT 1", "path: other.db", "there is no such database"),
    "wanted process": Case(SLEEPER + "expected: {state: {processes: [{name: sleep, count: 1, pidfile: pid}]}}"),
    "process count": Case(
        SLEEPER + "expected: {state: {processes: [{name: sleep 600, count: 2}]}}", "state.processes", "has 1 process "
    ),
    "unwanted process": Case(
        "services: {nap: sleep 600}\nexpected: {state: {processes: [{name: nap, running: false}]}}", "state.processes"
    ),
    "foreign process": expect("state: {processes: [python]}", "state.processes", "has 0 processes called python"),
    "agents": expect(
        "state: {agents: {active_count: 2, completed_tasks: 1, failed_tasks: 0,"
        " states: {claude_*: idle, codex_1: busy, gemini_1: error}}}"
    ),
    "head count": expect("state: {agents: {active_count: {min: 9}}}", "state.agents", "is 2 (claude_1, codex_1), not"),
    "agent state": expect("state: {agents: {states: {codex_1: idle}}}", "state.agents", "codex_1 is busy, not idle"),
    "limits": expect("metrics: {duration_max_ms: 1e9, memory_max_mb: 1e6, cpu_max_percent: 1e6}"),
    "duration": Case("run: sleep 0.1\nexpected: {metrics: {duration_max_ms: 5}}", "metrics", "over the limit of 5"),
    "slow": Case(
        "events: null\nrun: sleep 0.1\nexpected: {metrics: {duration_warn_ms: 5}}", None, "over the warning level of 5"
    ),
    "memory": Case(HUNGRY + "expected: {metrics: {memory_max_mb: 60}}", "metrics", "memory peaked at"),
    "cpu": Case(
        'run: [python, -c, "import time\\nwhile time.process_time() < 0.2: pass"]\n'
        "expected: {metrics: {cpu_max_percent: 0.1}}",
        "metrics",
        "CPU peaked at",
    ),
    "events": expect(
        "events: [{type: daemon.started, count: 1, order: 1}, {type: agent.joined, count: {min: 2}, order: 2},"
        " {type: task.queued, payload: {json_path: $.task_id, value: T-1}}, {type: daemon.crashed, count: 0}]"
    ),
    "missing event": expect("events: [daemon.startd]", "events", "did you mean daemon.started?"),
    "event count": expect("events: [{type: agent.joined, count: 9}]", "events", "happened 3 times, not 9"),
    "event order": expect(
        "events: [{type: task.queued, order: 1}, {type: daemon.started, order: 2}]", "events", "came before"
    ),
    "event payload": expect("events: [{type: task.queued, payload: T-2}]", "events", "happened 0 times"),
    "logs": Case("services: {s: {run: echo up; exec sleep 600, ready: up}}\nexpected: {logs: {s: down}}", "logs"),
    "verification": expect("verification: {approvers: [openai]}"),
    "approvals": expect("verification: {required_approvals: 2}", "verification", "a needs 2 approvals"),
    "approvers": expect("verification: {approvers: [codex, gemini]}", "verification", "was approved by codex_1"),
    "result": expect("verification: {result: FAIL}", "verification", "no task ended with a rejection"),
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    files = {"fill.py": TEAM, "events.jsonl": EVENTS, "project/wide.txt": "héllo\r\n".encode("utf-16")}
    yield from run_table(tmp_path_factory, SCENARIO, CASES, files)


@pytest.mark.parametrize("name", CASES)
def test_expectation(outcome, name):
    check_case(outcome, name, CASES[name])


def test_a_failure_records_both_values(outcome):
    [failure] = outcome.tests["exact"]["failures"]
    assert (failure["expected"], failure["actual"]) == ({"n": 5}, {"n": 3})


def test_state_is_judged_again_from_the_history_alone(outcome):
    history = outcome.history("exact")
    for count, verdict in ((3, "pass"), (4, "fail")):
        entry = {"query": "SELECT COUNT(*) AS n FROM tasks", "expected": count}
        [(_, found)] = judge_expected(history, read(Expected, {"state": {"database": [entry]}}))
        assert found.outcome == verdict


@pytest.mark.parametrize(
    ("matcher", "verdict"),
    [("start", "pass"), ("end", "unknown"), ({"not_contains": "x"}, "unknown"), ({"not_contains": "start"}, "fail")],
)
def test_the_start_of_a_long_text_settles_only_what_it_holds(matcher, verdict):
    assert judge_text("stdout", "start", read(TextMatcher, matcher), whole=False).outcome == verdict


@pytest.mark.parametrize(("scale", "verdict"), [(1, "fail"), (2, "pass")])
def test_the_age_of_a_heartbeat_is_scaled_like_a_timeout(scale, verdict):
    seen = {"path": "beat", "exists": True, "age": 90}
    history = history_of(("run.started", None, None, {"time_scale": scale}), ("observed.file", None, None, seen))
    expected = read(Expected, {"state": {"files": [{"path": "beat", "updated_within": 60}]}})
    assert [found.outcome for _, found in judge_expected(history, expected)] == [verdict]


@pytest.mark.parametrize(("age", "warns"), [(-2, False), (-3600, True)])
def test_a_heartbeat_from_the_future_is_doubted(age, warns):
    history = history_of(("observed.file", None, None, {"path": "beat", "exists": True, "age": age}))
    expected = read(Expected, {"state": {"files": [{"path": "beat", "updated_within": 60}]}})
    [(_, verdict)] = judge_expected(history, expected)
    assert (verdict.outcome, "3600 s in the future" in verdict.message) == ("pass", warns)


@pytest.mark.parametrize(
    ("text", "is_empty"),
    [("\x1b[0m\x1b[?25h\r\n", True), ("working\r\x1b[K", True), (" \n", True), ("\x1b[1mhi\x1b[0m", False)],
)
def test_empty_has_one_meaning_for_the_check_and_for_the_warning(text, is_empty):
    def judged(**keys):
        return judge_text("stdout", text, read(TextMatcher, keys), whole=True)

    assert (judged(empty=is_empty).outcome, judged(empty=not is_empty).outcome) == ("pass", "fail")
    assert ("is empty" in judged(not_contains="ERROR").message) == is_empty


def test_an_approval_does_not_cover_later_work():
    history = history_of(("task.submitted", "a", "t"), ("review.approved", "r", "t"), ("task.submitted", "a", "t"))
    [(_, verdict)] = judge_expected(history, read(Expected, {"verification": {}}))
    assert verdict.message == "t needs 1 approval, and was approved by nobody"


@pytest.mark.parametrize(
    ("state", "says"),
    [
        ({"files": [{"path": "a", "permissions": "rw"}]}, "not a file mode"),
        ({"files": [{"path": "a", "exists": False, "content": "x"}]}, "does not exist"),
        ({"database": [{"query": "q", "comparison": "exact"}]}, "nothing to compare with"),
        ({"database": [{"query": "q", "comparison": "count", "expected": "many"}]}, "number of rows"),
        ({"processes": [{"name": "p", "count": {"min": 3, "max": 1}}]}, "no count is"),
    ],
)
def test_an_expectation_that_cannot_hold_is_refused(state, says):
    with pytest.raises(SpecError, match=says):
        read(Expected, {"state": state})


@pytest.mark.parametrize(("leak", "verdict"), [(0, "pass"), (2**16, "fail")])
def test_memory_that_keeps_growing_is_told_from_a_warm_up(leak, verdict):
    trend = Trend()
    for second in range(5000):
        trend.add(second, min(second, 500) * 2**20 + second * leak)
    history = history_of(("observed.usage", None, None, {"memory_growth_mb": trend.growth / 2**20}))
    verdicts = judge_expected(history, read(Expected, {"metrics": {"memory_growth_max_mb": 50}}))
    assert [found.outcome for _, found in verdicts][-1] == verdict


def test_a_files_content_is_read_past_a_hole_and_keeps_its_carriage_returns(project):
    outcome = project.run(r"""
        run: printf '\0\0\0\0\0ERROR boom\rthen\r\nend' > app.log
        expected: {state: {files: [{path: app.log, content: {exact: "ERROR boom\rthen\nend"}}]}}
    """)
    assert outcome.code == 0, outcome


def test_empty_output_does_not_slip_past_not_contains(project):
    text = """
        run: echo
        cases:
          stdout: {expected: {stdout: {not_contains: error}}}
          stderr: {expected: {stderr: {not_contains: error}}}
          file: {run: touch log, expected: {state: {files: [{path: log, content: {not_contains: error}}]}}}
          reply: {steps: [{run: "true", reply: {not_contains: error}}], expected: {}}
          strict: {strict: true, expected: {stdout: {not_contains: error}}}
          meant: {expected: {stdout: {not_contains: error, empty: true}}}
          sound: {run: echo fine, expected: {stdout: {not_contains: error}, stderr: {not_contains: error}}}
    """
    tests = project.run(text).tests
    warned = [name for name, test in tests.items() if "is empty, so not_contains" in str(test["warnings"])]
    assert warned == ["stdout", "stderr", "file", "reply", "strict"]
    assert [name for name, test in tests.items() if test["status"] != "PASS"] == ["strict"]
