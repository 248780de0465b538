"""A failure shows its cause."""

import traceback

import pytest

from scrimmage.history.tracebacks import tracebacks_in


def deep(error, depth=8):
    if depth % 2:  # Two call sites, or Python would fold the frames itself.
        return deep(error, depth - 1)
    if depth:
        return deep(error, depth - 1)
    raise error


def raised(error, cause=None):
    error.__cause__ = cause
    try:
        deep(error)
    except Exception as caught:
        return caught


def printed(error):
    return "".join(traceback.format_exception(error))


CHAIN = raised(RuntimeError("no plan"), raised(KeyError("goal")))
GROUP = raised(ExceptionGroup("crew", [raised(ValueError("bad id")), raised(ExceptionGroup("inner", [CHAIN]))]))
NOISE = "still serving\n" * 30


@pytest.mark.parametrize("prefix", ["", "web-1  | "])
@pytest.mark.parametrize(
    ("error", "exceptions"),
    [
        (CHAIN, ["KeyError: 'goal'", "RuntimeError: no plan"]),
        (GROUP, ["ValueError: bad id", "KeyError: 'goal'", "RuntimeError: no plan"]),
        (raised(OSError("gave up"), GROUP), ["ValueError: bad id", "KeyError: 'goal'", "RuntimeError: no plan"]),
    ],
)
def test_every_exception_of_a_chain_or_group_is_read(prefix, error, exceptions):
    log = "".join(prefix + line for line in (NOISE + printed(error) + NOISE).splitlines(keepends=True))
    [found] = tracebacks_in(log)
    assert found.exceptions[: len(exceptions)] == exceptions
    assert all(line in found.digest for line in [*exceptions, str(error), "raise error"])
    assert "still serving" not in found.digest and "depth - 1" not in found.digest


def test_a_traceback_is_found_in_a_json_log_and_in_a_box():
    [escaped] = tracebacks_in('{"error": "' + printed(CHAIN).replace('"', '\\"').replace("\n", "\\n") + '"}')
    [boxed] = tracebacks_in("╭─ Traceback (most recent call last) ─╮\n│ a.py:1 │\n╰─╯\n\x1b[1mKeyError: \x1b[0m7")
    assert (escaped.summary, boxed.summary) == ("RuntimeError: no plan (with KeyError: 'goal')", "KeyError: 7")


def test_the_traceback_of_a_service_that_lives_on_is_named_and_quoted(project):
    text = """
        services:
          worker: {run: "python3 -c '1/0'; seq 50 >&2; echo up; exec sleep 600", ready: up}
        steps: [{wait: {event: task.completed, within: 0.1}}]
        expected: {}
    """
    shown = project.scrimmage("run", project.write("a.yaml", text), "--out", "out", "--junit", "junit.xml").stdout
    assert "traceback in out/a/worker.stderr.log" in shown and "│ ZeroDivisionError: division by zero" in shown
    assert "ZeroDivisionError" in (project.path / "junit.xml").read_text()
    test = project.run(text).test
    assert test["log_file"].endswith("worker.stderr.log") and test["tracebacks"][0]["text"].endswith("by zero")


def test_an_exit_code_names_the_members_of_an_exception_group(project):
    project.write("team.py", "raise ExceptionGroup('crew', [ValueError('bad id'), KeyError('goal')])")
    outcome = project.run("{run: python3 $SCENARIO_DIR/team.py, expected: {exit_code: 0}}")
    assert outcome.broken["exit_code"].endswith("says: KeyError: 'goal' (with ValueError: bad id)")


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("${OPENAI_BASE_URL}/completions", "the gateway does not serve POST /v1/completions"),
        ("${OPENAI_BASE_URL}/chat/completions", "cannot be read"),
        ("${SCRIMMAGE_URL%/*}/v1/chat/completions", "lacks the run's secret"),
    ],
)
def test_a_team_that_the_gateway_turned_away_did_not_go_round_it(project, url, said):
    project.write("team.py", "import sys, urllib.request\nurllib.request.urlopen(sys.argv[1], b'{')")
    outcome = project.run(f'run: python3 $SCENARIO_DIR/team.py "{url}" || true\nscript: {{main: hi}}\nexpected: {{}}')
    [failure] = outcome.test["failures"]
    assert (failure["check"], said in failure["message"], "round" in failure["message"]) == ("script", True, False)


def test_matchers_see_through_colour(project):
    outcome = project.run(r"""
        run: printf '\033[1mERR\033[0mOR \033[32mDONE\033[0m\n'
        cases:
          forbidden: {expected: {stdout: {not_contains: ERROR}}}
          shown: {expected: {stdout: {exact: ERROR DONE, regex: ^ERROR}}}
          raw: {expected: {stdout: {contains: "\e[32mDONE"}}}
          forbidden raw: {expected: {stdout: {contains: ERROR, not_contains: "\e["}}}
          reply:
            steps: [{run: 'printf "ERR\033[0mOR"', reply: {not_contains: ERROR}}]
            expected: {}
    """)
    failed = [name for name, test in outcome.tests.items() if test["status"] == "FAIL"]
    assert failed == ["forbidden", "forbidden raw", "reply"]
