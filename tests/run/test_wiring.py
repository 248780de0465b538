"""A run pays only for the parts that its scenario uses."""

import pytest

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
