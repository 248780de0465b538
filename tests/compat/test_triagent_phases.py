"""What a tri-agent case sets up and tears down: fixtures, services, mocks and the state that it restores."""

import signal

import pytest

from scrimmage.sandbox.availability import sandbox_problem
from scrimmage.scenario.load import load
from tests.support import Project, wait_until

DEFAULTS = """
    defaults:
      services:
        daemon: {run: "touch up; echo ready; exec sleep 600", ready: ready}
"""
SERVICES = """
    name: services first
    setup: {services: [{name: daemon, action: start}], commands: [test -e up]}
    input: {type: command, command: "true"}
    expected: {}
    teardown:
      services: [{name: daemon, action: restart}]
      commands: ['grep -c ready "$SCENARIO_DIR"/../out/services-first/daemon.stdout.log >"$SCENARIO_DIR/starts"']
    ---
    name: commands first
    setup: {commands: [test ! -e up], services: [{name: daemon, action: start}]}
    input: {type: command, command: test -e up}
    expected: {}
    ---
    name: stopped
    setup: {services: [{name: daemon, action: stop}]}
    input: {type: command, command: "true"}
    expected: {state: {processes: [{name: daemon, running: false}]}}
"""
ASK = """
    import json, os, sys, urllib.request

    path, model = sys.argv[1:]
    body = json.dumps({"model": model, "max_tokens": 99, "messages": [{"role": "user", "content": "go"}]}).encode()
    reply = json.load(urllib.request.urlopen(f"{os.environ['SCRIMMAGE_URL']}{path}/v1/chat/completions", body))
    print(reply["choices"][0]["message"]["content"])
"""
MOCKS = r"""
    name: models
    setup:
      mocks:
        - {target: claude, method: complete_task, response: {status: completed}}
        - {target: codex, response: PASS, delay_ms: 1}
    input:
      type: command
      command: for m in claude-sonnet-4-5 gpt-4o; do python3 $SCENARIO_DIR/ask.py '' $m; done; echo x | codex -q
    expected: {stdout: {regex: '"status": ?"completed".*\nPASS\nPASS'}}
    ---
    name: numbered agent
    setup: {mocks: [{target: gemini, response: seen}]}
    input: {type: command, command: {name: python3, args: [$SCENARIO_DIR/ask.py, /a/gemini_2, gemini-2.5-pro]}}
    expected: {stdout: seen}
    ---
    name: program
    setup:
      mocks:
        - {target: tracker, method: get, response: 75}
        - {target: tracker, method: get, response: 85}
        - {target: tracker, method: get_limit, response: 100}
    input: {type: command, command: tracker get; tracker get_limit; tracker get; tracker get}
    expected: {stdout: {exact: "75\n100\n85\n85"}}
    ---
    name: web
    setup:
      mocks:
        - {target: "http://billing.test/usage", method: GET, response: {total: 7}, delay_ms: 1}
        - {target: "http://billing.test/usage", method: POST, response: stored, delay_ms: 2}
    input:
      type: command
      command:
        name: python3
        args:
          - -c
          - from urllib.request import *; [print(urlopen('http://billing.test/usage', b).read()) for b in (None, b'')]
    expected: {stdout: [total, stored]}
    ---
    name: one slow method
    setup:
      mocks:
        - {target: codex, method: verify, response: a}
        - {target: codex, method: verify, response: b}
        - {target: codex, method: plan, response: c, delay_ms: 1}
    input: {type: command, command: codex verify; codex plan; codex verify}
    expected: {stdout: {exact: "a\nc\nb"}}
    ---
    name: unused
    setup: {mocks: [{target: claude, response: hi, delay_ms: 5}, {target: codex}]}
    input: {type: command, command: "true"}
    expected: {}
"""
RESTORED = """
    name: NAME
    setup:
      state:
        files:
          - {path: "${SCENARIO_DIR}/kept.txt", content: changed}
          - {path: "${SCENARIO_DIR}/new/deep/seed", source: seed}
    input: {type: command, command: 'cat "$SCENARIO_DIR/kept.txt" "$SCENARIO_DIR/new/deep/seed/a"; THEN'}
    expected: {stdout: changed}
"""
ALWAYS = """
    name: NAME
    input: {type: command, command: echo fine}
    expected: {stdout: WANTED}
    teardown: {always: false, commands: ['touch "$SCENARIO_DIR/NAME"']}
"""


def restored(name, then="true", more=""):
    return RESTORED.replace("NAME", name).replace("THEN", then) + f"    {more}\n"


def with_original(project, folder):
    project.write(f"{folder}/seed/a", "seeded")
    original = project.write(f"{folder}/kept.txt", "original")
    original.chmod(0o640)
    return original


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("phases"))
    project.write("services/scrimmage.yaml", DEFAULTS)
    project.write("services/all.yaml", SERVICES)
    project.write("mocks/ask.py", ASK)
    project.write("mocks/all.yaml", MOCKS)
    for name, wanted in (("passes", "fine"), ("fails", "other")):
        project.write(f"always/{name}.yaml", ALWAYS.replace("NAME", name).replace("WANTED", wanted))
    with_original(project, "restored")
    project.write("restored/a.yaml", restored("sound", more="repeat: 4"))
    project.write("restored/b.yaml", restored("deletes and fails", 'rm "$SCENARIO_DIR/kept.txt"; false'))
    project.write("restored/c.yaml", restored("times out", "sleep 600", "timeout: 0.3"))
    with_original(project, "left")
    project.write("left/a.yaml", restored("left", more="teardown: {restore_state: false}"))
    yield project.run(project.path, "--out", "out", "-j", 3)
    project.close()


@pytest.mark.parametrize(
    "name", ["services first", "commands first", "stopped", "models", "numbered agent", "program", "web", "sound"]
)
def test_case_passes(outcome, name):
    test = outcome.tests[name]
    assert (test["status"], test["failures"]) == ("PASS", [])
    assert [warning for warning in test["warnings"] if "is no model" not in warning and "again" not in warning] == []


def test_services_are_driven_in_the_teardown_too(outcome):
    assert (outcome.folder / "services/starts").read_text() == "2\n"


def test_a_mock_waits_for_its_delay(outcome):
    assert [event.agent for event in outcome.history("models").of("fault.injected")] == ["codex", "codex"]
    assert [event.data["fault"] for event in outcome.history("web").of("fault.injected")] == [0, 1]


def test_a_delay_is_kept_beside_a_method_that_repeats(outcome):
    assert [event.data["call"] for event in outcome.history("one slow method").of("fault.injected")] == [2]
    assert outcome.tests["one slow method"]["warnings"] == []


def test_only_the_delays_that_cannot_be_aimed_are_dropped(project):
    text = """
        setup:
          mocks:
            - {target: codex, method: verify, response: a, delay_ms: 1}
            - {target: codex, method: verify, response: b}
            - {target: codex, method: plan, response: c, delay_ms: 2}
            - {target: codex, response: d, delay_ms: 3}
            - {target: billing.test, method: GET, response: a}
            - {target: billing.test, method: GET, response: b, delay_ms: 4}
            - {target: billing.test, method: POST, response: c}
        input: {type: command, command: "true"}
        expected: {}
    """
    [test] = load([project.write("a.yaml", text)])
    aims = [(fault.when, fault.call, fault.for_) for fault in test.scenario.faults]
    assert aims == [("plan", None, 0.002), ("GET billing.test", 2, 0.004)]
    assert ["verify of codex" in test.warnings[0], "has no method" in test.warnings[1]] == [True, True]


def test_the_execution_timeout_counts_from_the_end_of_the_setup(project):
    text = """
        timeout: {setup: 120, execution: 0.01}
        setup: {commands: [sleep 0.1]}
        input: {type: command, command: sleep 600}
        expected: {}
    """
    outcome = project.run(text)
    [step] = outcome.history().of("step.finished")
    [finished] = outcome.history().of("run.finished")
    assert (outcome.test["status"], step.data["ok"]) == ("TIMEOUT", True)
    assert finished.data["timeout_from"] >= 0.1


def test_a_setup_that_hangs_fails_at_its_own_limit(project):
    outcome = project.run("{setup_timeout: 0.1, setup: [sleep 600], run: 'true', expected: {}}")
    assert outcome.test["failures"][0]["message"].startswith("the setup did not end within")


def test_defaults_of_variables_are_filled_in_as_by_a_shell(project):
    text = """
        pass_env: GIVEN
        setup:
          environment: {A: "${NOPE:-${NOR:-deep}}/x", OWN: "${OWN:-own}", GIVEN: "${GIVEN:-no}", NONE: ""}
        input:
          type: command
          command:
            name: echo
            args: [$A, $OWN, $GIVEN, "${A:-no}", "${NONE:-b}", "<${NONE-no}>", "${OPENAI_MODEL:-m}", "${A%/x}"]
        expected: {stdout: {exact: "deep/x own yes deep/x b <> m ${A%/x}"}}
        teardown: {cleanup_files: ["${NOPE:-out}/a"]}
    """
    test = project.run(text, env={"GIVEN": "yes"}).test
    assert test["failures"] == []
    assert [warning.partition(" is not filled in")[0] for warning in test["warnings"]] == ["${A%/x}", "${NOPE:-out}"]


def test_a_mock_that_is_never_called_or_has_no_response_is_a_warning(outcome):
    test = outcome.tests["unused"]
    assert test["status"] == "PASS"
    assert "claude" in str(test["warnings"]) and '"response" is missing' in test["warnings"][0]


def test_always_false_leaves_out_the_teardown_of_a_failure(outcome):
    assert [(outcome.folder / "always" / name).exists() for name in ("passes", "fails")] == [True, False]
    assert "the teardown was left out" in outcome.tests["fails"]["warnings"][0]


def test_state_is_restored_after_runs_that_overlap_fail_and_time_out(outcome):
    assert [outcome.tests[name]["status"] for name in ("deletes and fails", "times out")] == ["FAIL", "TIMEOUT"]
    original = outcome.folder / "restored/kept.txt"
    assert (original.read_text(), original.stat().st_mode & 0o777) == ("original", 0o640)
    assert not (outcome.folder / "restored/new").exists() and not list(outcome.folder.glob("out/*/originals"))
    assert (outcome.folder / "left/kept.txt").read_text() == "changed"


def test_state_is_restored_after_ctrl_c(project):
    original = with_original(project, ".")
    case = project.write("a.yaml", restored("stopped", 'touch "$SCENARIO_DIR/begun"; sleep 600'))
    command = project.start("run", case)
    wait_until((project.path / "begun").exists)
    command.send_signal(signal.SIGINT)
    assert (project.finish(command).code, original.read_text()) == (130, "original")


def test_an_original_that_cannot_be_put_back_is_kept(project):
    with_original(project, ".")
    outcome = project.run(restored("blocked", 'cd "$SCENARIO_DIR"; rm kept.txt; mkdir kept.txt'))
    assert "could not be put back" in outcome.test["warnings"][0]
    assert [copy.read_text() for copy in outcome.dir().glob("originals/*")] == ["original"]


@pytest.mark.parametrize("isolation", ["process", "sandbox"])
def test_fixtures_are_found_beside_the_folder_of_cases(project, isolation):
    if isolation == "sandbox" and (problem := sandbox_problem()):
        pytest.skip(problem)
    project.write("fixtures/conf.txt", "hi")
    project.write("fixtures/brief.md", "there")
    text = f"""
        isolation: {isolation}
        setup:
          fixtures: [conf.txt]
          state: {{files: [{{path: old.txt, content: é, encoding: latin-1}}]}}
          mocks: [{{target: claude, response: mocked}}]
        input:
          type: task
          task: {{files: [fixtures/brief.md]}}
          command: cat - fixtures/*; od -tx1 old.txt; claude x
        expected: {{stdout: [therehi, " e9", mocked]}}
    """
    outcome = project.run(project.write("cases/recovery/slow/a.yaml", text))
    assert outcome.test["status"] == "PASS", outcome
