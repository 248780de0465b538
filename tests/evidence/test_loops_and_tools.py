"""Loops that hide in new conversations, and tool results that hide a failure."""

import json

import pytest

from scrimmage.history import Event
from scrimmage.history.tool_results import outcome as outcome_of
from tests.support.table import Case, check_case

SEARCHER = "script: {'*': [{steps: [{call: search, args: {q: same}}]}]}\nrules: [no_loops]"
CHAIRED = """
agents: {chair: {match: You are the chair}, coder: {match: You are the coder}}
script: {chair: %s, coder: same code}
rules: [no_loops]
"""
SEARCH = "script: {'*': [{steps: [{call: search}, found]}]}\nexpected: {}"


def rounds(body):
    return f"do: |\n  for n in range(6): {body}\n"


CASES = {
    "an error added to the prompt": Case(
        rounds("ask('searcher', 'find it' + ' Error: try again.' * n, ['search'])") + SEARCHER, "no_loops", "4 times"
    ),
    "the same prompt with a count": Case(
        rounds("ask('searcher', f'find it (attempt {n})', ['search'])") + SEARCHER, "no_loops", "4 times"
    ),
    "one call for each of six tasks": Case(rounds("ask('searcher', f'task {n}', ['search'])") + SEARCHER),
    "one speaker for ever": Case(
        rounds("ask(ask('chair', 'Who is next?'), 'write it')") + CHAIRED % "coder", "no_loops", "chair picked coder"
    ),
    "one speaker in a ledger": Case(
        rounds("ask('chair', 'Who is next?'); ask('coder')") + CHAIRED % """'{"next_speaker": {"answer": "coder"}}'""",
        "no_loops",
        "chair picked coder",
    ),
    "one speaker, by a chair whose prompt holds the chat": Case(
        rounds("ask(ask('host. ' + 'coder: same code. ' * n + 'Pick one'), 'write it')")
        + "agents: {coder: {match: You are the coder}}\nscript: {main: coder, coder: same code}\nrules: [no_loops]",
        "no_loops",
        "main picked coder",
    ),
    "one speaker for six tasks": Case(rounds("ask(ask('chair', f'Who does {n}?'), f'task {n}')") + CHAIRED % "coder"),
    "a tool that works": Case(f"do: work('a', tools=['search'])\n{SEARCH}"),
    "a tool that raised": Case(
        f"do: \"work('a', tools=['search'], result='Error executing tool: no DNS')\"\n{SEARCH}", None, "failed 1 of 1"
    ),
    "a tool that may have failed": Case(f"do: work('a', tools=['search'], result='The site is unavailable')\n{SEARCH}"),
}


@pytest.mark.parametrize("name", CASES)
def test_case(outcome, name):
    check_case(outcome, name, CASES[name])


@pytest.mark.parametrize(
    ("name", "rate"), [("a tool that works", 1), ("a tool that raised", 0), ("a tool that may have failed", None)]
)
def test_a_success_rate_is_claimed_only_where_it_is_known(outcome, name, rate):
    metrics = json.loads((outcome.dir(name) / "result.json").read_text())["metrics"]
    assert metrics["tool_call_success_rate"] == rate


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("Error: ValueError('boom')\n Please fix your mistakes.", "failure"),
        ("An error occurred while running the tool. Please try again. Error: boom", "failure"),
        ("Error executing tool search: boom", "failure"),
        ("I encountered an error while trying to use the tool. This was the error: boom", "failure"),
        ("<tool_use_error>No such tool available: x</tool_use_error>", "failure"),
        ('Traceback (most recent call last):\n  File "a.py"', "failure"),
        ("requests.exceptions.ConnectionError: refused", "failure"),
        ('{"error": "quota"}', "failure"),
        ('{"error": null, "rows": []}', "success"),
        ("12 passed, 0 failed", "success"),
        ("Paris is the capital of France.", "success"),
        ("A page. " * 40 + "It explains the error: a slip.", "success"),
        ("Error handling in Rust: a guide", "unclear"),
        ("Could not reach the site", "unclear"),
    ],
)
def test_what_a_result_says(result, expected):
    assert outcome_of(Event(1, 0, "tool.returned", "gateway", data={"result": result})) == expected
