"""An expectation that could hardly have failed says so."""

import pytest

from tests.support.table import Case, check_case

TABLE = "do: import sqlite3; sqlite3.connect('db').executescript('create table t(a); insert into t values(1)')\n"
LOGS = "do: log('line', level='ERROR'); log('end')\nevents: [{file: events.jsonl}]\n"


def state(do, entries, check=None, says=""):
    return Case(f"{do}expected: {{state: {{{entries}}}}}", check, says)


def query(entry, says=""):
    return state(TABLE, f"database: [{{{entry}}}]", None, says)


def absent(path, check=None, says=""):
    return state("do: open('lock.pid', 'w')\n", f"files: [{{path: '{path}', exists: false}}]", check, says)


CASES = {
    "a file that is absent": absent("core"),
    "a misspelt file": absent("lokc.pid", None, "but lock.pid does"),
    "a misspelt variable": absent("${WORKSPCE}/lock.pid", "state.files", "a variable that is not set"),
    "a misspelt service": state(
        "services: {worker: sleep 600}\n", "processes: [{name: wroker, running: false}]", None, "one is called worker"
    ),
    "a row": query("query: select a from t"),
    "a count with nothing to reach": query("query: select count(*) from t where a = 2", "whatever it counts"),
    "no rows to contain": query("query: select a from t, comparison: contains, expected: []", "comparison: exact"),
    "a row that is not read": query("query: select a from t, comparison: exists, expected: {a: 2}", "does not read"),
    "a payload in another case": Case(
        f"{LOGS}expected: {{events: [{{type: line, payload: error, count: 0}}]}}", None, 'one has "ERROR"'
    ),
    "one order": Case(f"{LOGS}expected: {{events: [{{type: end, order: 1}}, line]}}", None, "no order is checked"),
    "a regex for plain text": Case(
        "do: print('FATAL')\nexpected: {stdout: {not_contains: ERROR|FATAL}}", None, "letter by letter"
    ),
    "none of what is forbidden": Case("do: print('0 errors')\nexpected: {stdout: {not_contains: ERROR}}"),
    "a step's misspelt type": Case(
        "run: null\nsteps: [{expect: {events: [{type: step.startd, count: 0}]}}]\nexpected: {}", "steps", "step.started"
    ),
    "a step's absent event": Case(
        "run: null\nsteps: [{expect: {events: [{type: model.failed, count: 0}]}}]\nexpected: {}"
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_expectation(outcome, name):
    check_case(outcome, name, CASES[name])
