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
