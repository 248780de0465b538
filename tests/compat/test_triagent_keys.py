"""No key of a tri-agent case is silently ignored."""

import contextlib
import copy
import json

import pytest
import yaml

from scrimmage.scenario.load import load
from scrimmage.spec import SpecError, dump
from tests.support import corpus

CASE = yaml.safe_load("""
    id: TAT-0001
    name: every key
    description: all of them
    category: recovery
    priority: high
    tags: [a]
    dependencies: [TAT-0002]
    skip: {enabled: true, reason: later, until: "2030-01-01"}
    timeout: {setup: 5, execution: 6, teardown: 7}
    services: {daemon: sleep 1}
    run: cat
    setup:
      fixtures: [seed]
      environment: {A: b}
      mocks: [{target: claude, method: a, response: b, delay_ms: 5}, {target: claude, method: c, response: d}]
      state: {database: seed, files: [{path: a, content: b}, {path: c, source: seed}]}
      services: [{name: daemon, action: restart, wait_for: up}]
      commands: [a]
    expected:
      exit_code: 3
      stdout: &text
        {exact: a, contains: b, regex: c, flags: i, json_path: $.d, value: e, not_contains: f, empty: false}
      stderr: *text
      state:
        database: [{query: a, expected: 1, comparison: count}]
        files: [{path: a, content: *text, permissions: "644", owner: b}, {path: c, exists: false}]
        processes: [{name: a, count: 2}, {name: b, running: false}]
        agents: {active_count: 1, completed_tasks: 1, failed_tasks: 1, states: {a: idle}}
      metrics: {duration_max_ms: 1, memory_max_mb: 1, cpu_max_percent: 1}
      events: [{type: a, count: 1, order: 1, payload: *text}]
      verification: {required_approvals: 3, approvers: [codex], result: FAIL}
    teardown:
      cleanup_files: [a]
      restore_state: false
      commands: [a]
      services: [{name: daemon, action: restart}]
      always: false
    retry:
      max_attempts: 2
      backoff: {type: fixed, base_seconds: 1, max_seconds: 9}
      on_conditions: [timeout]
      reset_state: false
""")
INPUTS = yaml.safe_load("""
    command: {name: a, args: [b], stdin: c, env: {D: e}}
    task: {id: a, description: b, assigned_agent: claude, verifier_agent: codex, priority: low, context: {}, files: [c]}
    event: {type: a, source: b, payload: {}, timestamp: c}
    api: {endpoint: /a, method: PUT, headers: {b: c}, body: d, query: {e: f}}
    file: {path: a, content: b, encoding: utf-16}
""")
AGENTS = {"required": ["qwen"], "concurrent": 3, "distribution": {"claude": 1, "codex": 1, "gemini": 1}}


def case_with(kind):
    given = {"type": kind, kind: INPUTS[kind], "agents": AGENTS}
    if kind == "api":
        given["command"] = INPUTS["command"]
    return json.loads(json.dumps(CASE | {"input": given}))


def paths_in(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from paths_in(item, (*path, key))


def without(case, path):
    case = holder = copy.deepcopy(case)
    for key in path[:-1]:
        holder = holder[key]
    del holder[path[-1]]
    return case


@pytest.mark.parametrize("kind", INPUTS)
def test_leaving_out_any_key_changes_the_test_or_what_is_said_of_it(project, kind):
    def loaded(case):
        [test] = load([project.write("case.json", json.dumps(case))])
        return dump(test.scenario), test.warnings

    project.write("seed", "")
    case = case_with(kind)
    if kind != "command":  # What the kinds share is tried once.
        case = {"run": "cat", "input": case["input"], "expected": {}, "services": CASE["services"]}
    whole = loaded(case)
    ignored = []
    for path in paths_in(case):
        if isinstance(path[-1], str) and path != ("run",) and not {"stderr", "content", "payload"} & set(path[:-1]):
            with contextlib.suppress(SpecError):
                if loaded(without(case, path)) == whole:
                    ignored.append(path)
    assert ignored == []


def test_these_are_all_the_keys_of_the_published_schema():
    schema = json.loads(corpus("tri-agent", "test-case-schema.json").read_text())

    def keys_of(part, path):
        if "$ref" in part:
            part = schema["definitions"][part["$ref"].rpartition("/")[2]]
        for inner in [*part.get("oneOf", []), *filter(None, [part.get("items")])]:
            yield from keys_of(inner, path)
        for key, inner in part.get("properties", {}).items():
            yield (*path, key)
            yield from keys_of(inner, (*path, key))

    paths = [path for kind in INPUTS for path in paths_in(case_with(kind))]
    ours = {tuple(key for key in path if isinstance(key, str)) for path in paths}
    assert set(keys_of(schema, ())) - ours == set()
