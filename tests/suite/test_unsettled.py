"""A case's verdict may wait for the other cases of its file, and then so do the tests that depend on it."""

import pytest


def suite(*cases, strict=True):
    """Each case prints A. Unless one also prints B, the mapping of B that they share goes unused."""
    head = f"""
        name: t
        strict: {strict}
        run: echo A
        events: [{{stdout: {{'^A$': note.a, '^B$': note.b}}}}]
        rules: [no_leaks]
        cases:
    """
    return head.rstrip(" ") + "".join(f"          {case}\n" for case in cases)


@pytest.fixture
def run(project):
    """With a test in another file that depends on the case `first`."""

    def run(scenario, *arguments):
        project.write("suite/a.yaml", "name: dependant\ndependencies: [t-first]\nrun: 'true'\nexpected: {}")
        project.write("suite/b.yaml", scenario)
        return project.run(project.path / "suite", *arguments)

    return run


def statuses(outcome):
    return {name: test["status"] for name, test in outcome.tests.items()}


@pytest.mark.parametrize("second", ["second: {}", "second: {dependencies: [first]}"])
def test_the_dependant_of_a_case_that_fails_by_strict_does_not_start(run, second):
    outcome = run(suite("first: {}", second))
    assert statuses(outcome) == {"dependant": "SKIP", "first": "FAIL", "second": "FAIL"}
    assert (outcome.tests["dependant"]["blocked_by"], outcome.tests["dependant"]["runs"]) == ("t-first", [])


def test_it_starts_once_another_case_has_used_what_they_share(run):
    cases = ["first: {}", "second: {dependencies: [first]}", "third: {dependencies: [second], run: echo B}"]
    assert statuses(run(suite(*cases))) == dict.fromkeys(["dependant", "first", "second", "third"], "PASS")


def test_a_case_that_the_verdict_waits_for_may_itself_wait_for_the_dependant(run):
    outcome = run(suite("first: {}", "second: {dependencies: [dependant], run: echo B}"))
    assert statuses(outcome) == dict.fromkeys(["dependant", "first", "second"], "PASS")


def test_without_strict_nothing_waits(run):
    outcome = run(suite("first: {}", "second: {run: 'false'}", strict=False), "--fail-fast")
    assert statuses(outcome) == {"dependant": "PASS", "first": "PASS", "second": "FAIL"}


def test_a_failed_case_that_waits_for_its_siblings_is_named_as_the_blocker(run):
    outcome = run(suite("first: {run: echo A; false}", "second: {}", strict=False))
    assert outcome.tests["dependant"]["blocked_by"] == "t-first"
