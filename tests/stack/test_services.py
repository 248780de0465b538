"""Services, setup and teardown."""

import signal
from contextlib import ExitStack

import psutil
import pytest

from scrimmage.sandbox.ports import claim_port
from tests.support import wait_until
from tests.support.table import Case, check_case, run_table

SERVICE = """
    import os, signal, socket, sys, time

    def leave(*_):
        print("goodbye")
        sys.exit()

    signal.signal(signal.SIGTERM, signal.SIG_IGN if "deaf" in sys.argv else leave)
    signal.signal(signal.SIGHUP, lambda *_: os.write(1, b"reloaded\\n"))
    listener = socket.create_server(("127.0.0.1", int(os.environ["S_PORT"])))
    print("up", file=sys.stderr)
    while True:
        time.sleep(0.01)
"""
RUN = 'python -IuS "$SCENARIO_DIR/service.py"'
SCENARIO = f"""
    services:
      s: {{run: 'cd . && {RUN}; true', ready: {{port: true}}, grace: 3m}}
    run: 'true'
    rules: [no_leaks]
"""
GONE = "{wait: {until: {expect: {state: {processes: [{name: service.py, running: false}]}}}}}"
CASES = {
    "by port": Case("{}"),
    "in order": Case(
        "services: {t: {run: sleep 600, grace: 3m, ready: {port: '${S_PORT}', command: 'test $T_PORT != $S_PORT'}}}"
    ),
    "dies at once": Case(
        "services: {s: {run: echo no config >&2; exit 3}}",
        "services",
        "the service s exited with 3 before it was ready; its last lines:\nno config",
    ),
    "dies later": Case(
        "services: {s: {run: 'until test -e go; do sleep 0.01; done; exit 4', ready: null}}\nrun: touch go; sleep 600",
        "services",
        "exited with 4 while the run went on",
    ),
    "never ready": Case("services: {s: {ready: {log: never, within: 50ms}}}", "services", "is not ready: after 0.05 s"),
    "cannot start": Case("services: {s: {run: [no-such-program]}}", "services", "cannot start"),
    "slow start": Case("services: {s: {ready: {warn_after: 0.001ms}}}", None, "to start, over the warning level"),
    "deaf": Case(f"services: {{s: {{run: '{RUN} deaf', grace: 50ms}}}}", None, "did not stop within 0.05 s"),
    "in the background": Case(
        f"services: {{s: {{run: 'setsid {RUN} & echo $! > p', stop: kill $(cat p), ready: {{command: test -s p}}}}}}"
    ),
    "its strays are no leak": Case(f"services: {{s: {{run: '(setsid {RUN} &); sleep 600'}}}}"),
    "signals": Case(
        f"""steps:
          - signal: {{service: s, send: STOP}}
          - signal: {{service: s, send: CONT}}
          - signal: {{service: s, send: SIGKILL}}
          - {GONE}
          - start: s
          - restart: s
          - stop: s
          - expect: {{events: [{{type: service.ready, count: 3}}], logs: {{s: "goodbye\\ngoodbye"}}}}"""
    ),
    "reload": Case(
        f"services: {{s: {{run: 'exec {RUN}'}}}}\n"
        "steps: [{signal: {service: s, send: HUP}}, {wait: {until: {expect: {logs: {s: reloaded}}}}}]"
    ),
    "signal to the dead": Case("steps: [{stop: s}, {signal: {service: s}}]", "steps", "s is not running"),
    "setup fails": Case("setup: [exit 9]\nteardown: [echo tidied]", "setup", "setup 1 (run): it exited with 9"),
    "teardown fails": Case("teardown: [exit 1, echo tidied]", None, "teardown 1 (run): it exited with 1"),
    "timeout while starting": Case("services: {s: {ready: {log: never, within: 1h}}}\ntimeout: 300ms", "timeout"),
    "timeout": Case("run: sleep 600\ntimeout: 300ms\nteardown: [echo tidied]\nservices: null", "timeout"),
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    yield from run_table(tmp_path_factory, SCENARIO, CASES, {"service.py": SERVICE})


@pytest.mark.parametrize("name", CASES)
def test_service(outcome, name):
    check_case(outcome, name, CASES[name])


def test_a_service_behind_a_shell_gets_its_stop_signal(outcome):
    assert outcome.history("by port").output("s") == "goodbye\n"


def test_services_start_in_order_and_stop_in_reverse(outcome):
    events = outcome.history("in order").of("service.ready", "service.stopping")
    assert [event.data["name"] for event in events] == ["s", "t", "t", "s"]


@pytest.mark.parametrize("name", ["setup fails", "teardown fails", "timeout"])
def test_teardown_always_runs(outcome, name):
    assert outcome.history(name).output("teardown") == "tidied\n"


def test_a_timeout_names_the_service_that_was_not_ready(outcome):
    warnings = "".join(outcome.tests["timeout while starting"]["warnings"])
    assert "the service s was not ready when time ran out" in warnings


def test_a_failure_before_the_team_starts_is_a_setup_failure(outcome):
    for name in ("setup fails", "dies at once"):
        assert outcome.tests[name]["failures"][0]["failure_type"] == "setup"
    assert outcome.tests["dies at once"]["failures"][0]["log_file"].endswith("s.stderr.log")


def test_an_interrupted_run_tears_down_and_leaves_no_service(project):
    scenario = """
        services: {s: 'echo $$ > "$SCENARIO_DIR/new"; mv "$SCENARIO_DIR/new" "$SCENARIO_DIR/pid"; exec sleep 600'}
        steps: [{sleep: 600}]
        teardown: [{write: {path: "${SCENARIO_DIR}/tidied"}}]
        rules: [no_leaks]
    """
    command = project.start("run", project.write("s.yaml", scenario))
    wait_until((project.path / "pid").exists)
    service = psutil.Process(int((project.path / "pid").read_text()))
    command.send_signal(signal.SIGTERM)
    project.finish(command)
    assert (project.path / "tidied").exists()
    assert not service.is_running()


def test_a_claimed_port_is_not_given_out_again():
    with ExitStack() as claims:
        assert len({claim_port(claims) for _ in range(500)}) == 500
