"""Under pytest, what a file's cases share is judged once they have all run."""

import pytest

from tests.support.inner_pytest import run_pytest


def shared_mapping(project, last_word, top=""):
    project.write(
        "team.yaml",
        f"""
        {top}
        events: [{{stdout: {{'^A$': note.a, '^B$': note.b}}}}]
        rules: [no_leaks]
        cases: {{first: {{run: echo A}}, second: {{run: echo {last_word}}}}}
        """,
    )


def test_under_strict_a_case_is_not_failed_for_what_its_sibling_uses(project):
    shared_mapping(project, "B", "strict: true")
    assert "2 passed in" in run_pytest(project).stdout
    shared_mapping(project, "A", "strict: true")
    assert "1 passed, 1 deselected in" in run_pytest(project, "-k", "first").stdout


@pytest.mark.parametrize(
    ("top", "options"),
    [("strict: true", []), ("", ["--scrimmage-args=--strict", "-p", "xdist.plugin", "-n", "2"])],
    ids=["key", "flag and xdist"],
)
def test_under_strict_what_no_case_uses_fails(project, top, options):
    shared_mapping(project, "A", top)
    done = run_pytest(project, *options)
    assert done.returncode == 1 and "^B$" in done.stdout.partition("No case of team.yaml")[2], done.stdout
    assert list(project.tmp.glob("scrimmage-*")) == []


def test_what_no_case_uses_is_a_warning(project):
    shared_mapping(project, "A")
    done = run_pytest(project)
    assert "2 passed, 1 warning" in done.stdout and "^B$" in done.stdout, done.stdout
