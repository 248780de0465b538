"""A run pays only for the parts that its scenario uses, and each outlasts those that need it."""

import pytest

from tests.support.chat_server import ChatServer

PARTS = {
    "scrimmage.sandbox.copying": "workspace: folder",
    "scrimmage.sandbox.meter": "expected: {metrics: {memory_max_mb: 100000}}",
    "scrimmage.sources.sources": "events: [{stdout: {hello: note}}]",
    "scrimmage.stack.services": "setup: ['true']",
    "scrimmage.terminals.terminals": "terminals: true",
    "scrimmage.verify.verifier": "verify: 'true'\nboard: {}",
}
NEVER = {"psutil", "redis", "httpx", "scrimmage.roster", "scrimmage.sandbox.namespaces", "scrimmage.traces.receiver"}


def imported(project, keys=""):
    project.write("folder/file", "")
    outcome = project.run(f"run: echo hello\nrules: [no_leaks]\n{keys}", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert outcome.code == 0, outcome
    return {line.rpartition("|")[2].strip() for line in outcome.stderr.splitlines()}


def test_a_plain_run_imports_no_other_part(project):
    assert imported(project) & {*PARTS, *NEVER} == set()


@pytest.mark.parametrize("module", PARTS)
def test_a_part_is_imported_for_the_key_that_needs_it(project, module):
    assert module in imported(project, PARTS[module])


def test_a_live_model_still_answers_the_last_verify(project):
    scenario = """
        run: echo DONE
        events: [{stdout: {DONE: done.claimed}}]
        verify: |
          python -c "
          import os, urllib.request as u
          u.urlopen(os.environ['OPENAI_BASE_URL'] + '/chat/completions', b'''{\\"messages\\": [{\\"role\\": \\"user\\", \\"content\\": \\"hi\\"}]}''')"
        expected: {events: [{type: verify.passed}, {type: model.replied}]}
    """  # noqa: E501
    with ChatServer() as provider:
        outcome = project.run(scenario, "--models", "live", env={"OPENAI_BASE_URL": provider.url})
    assert outcome.code == 0, outcome


def test_a_fault_sees_a_services_exit_before_that_ends_the_run(project):
    outcome = project.run("""
        services:
          web:
            run: |
              if [ -e crashed ]; then touch back; exec sleep 600; fi
              until [ -e go ]; do sleep 0.02; done; touch crashed; exit 3
        faults: [{do: restart, service: web, after: process.exited}]
        run: touch go; until [ -e back ]; do sleep 0.02; done
        expected: {exit_code: 0}
    """)
    assert outcome.code == 0, outcome


def test_steps_do_not_put_off_the_look_for_leaks_until_verify_has_ended(project):
    outcome = project.run(
        """
        run: sleep 600 & echo DONE
        steps: [{sleep: 0}]
        events: [{stdout: {DONE: done.claimed}}]
        verify: until grep -qs process.leaked "$SCENARIO_DIR"/out/*/history.jsonl; do sleep 0.02; done
        expected: {events: [{type: verify.passed}]}
    """,
        "--out",
        "out",
    )
    assert list(outcome.broken) == ["no_leaks"], outcome


def test_a_last_verify_that_drops_the_secret_is_warned_of(project):
    outcome = project.run("""
        run: echo DONE
        events: [{stdout: {DONE: done.claimed}}]
        verify: |
          python -c "
          import os, http.client
          server = http.client.HTTPConnection(os.environ['SCRIMMAGE_URL'].split('/')[2])
          server.request('POST', '/v1/messages'), server.getresponse()"
        expected: {exit_code: 0}
    """)
    assert "lacks the run's secret" in " ".join(outcome.test["warnings"]), outcome


def test_a_missing_cassette_is_all_that_is_said(project):
    outcome = project.run("""
        run: "true"
        models: {mode: replay}
        order: [ann, bob]
        events: [{file: events.jsonl}]
        expected: {}
    """)
    assert ("cassette" in outcome.broken, outcome.test["warnings"]) == (True, []), outcome
