"""Loops that hide in new conversations, and tool results that hide a failure."""

import json

import pytest

from scrimmage.history import Event
from scrimmage.history.payloads.models import ToolReturned
from scrimmage.history.tool_results import outcome as outcome_of
from tests.support.table import Case, check_case

SEARCHER = "script: {'*': [{steps: [{call: search, args: {q: same}}]}]}\nrules: [no_loops]"
CHAIRED = """
agents: {chair: {match: You are the chair}, coder: {match: You are the coder}}
script: {chair: %s, coder: same code}
rules: [no_loops]
"""
SEARCH = "script: {'*': [{steps: [{call: search}, found]}]}\nexpected: {}"
SEARCH_WITHOUT_LOOPS = f"{SEARCH}\nrules: [no_loops]"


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
    "the same prompt with the time": Case(
        rounds("ask('searcher', f'It is 179900000{n}.25. Find it', ['search'])") + SEARCHER, "no_loops", "4 times"
    ),
    "a call that works, for a growing list of work": Case(
        rounds("work('a', 'Done: ' + ' '.join('abcdef'[:n]) + '. Go on.', ['search'])") + SEARCH_WITHOUT_LOOPS
    ),
    "two calls in turn": Case(
        f"do: work('a')\nrules: [no_loops]\nscript: {{'*': [{{steps: [{'{call: shell}, {call: deploy}, ' * 4} ok]}}]}}",
        None,
        "called shell and deploy 4 times running",
    ),
    "two calls in turn, within the limit": Case(
        f"do: work('a')\nrules: [no_loops]\nscript: {{'*': [{{steps: [{'{call: shell}, {call: deploy}, ' * 3} ok]}}]}}"
    ),
    "hand-offs in a ring": Case(
        rounds("[log('agent.handoff', a, to=b) for a, b in ('ab', 'bc', 'ca')]")
        + "events: [{file: events.jsonl}]\nrules: [no_loops]",
        None,
        "the turn went to b, c and a",
    ),
    "one question": Case(rounds("ask('a')") + "script: {'*': sorry}\nrules: [no_loops]", None, "the same request"),
    "a failure that is not plain": Case(
        "do: work('a', tools=['search'], result='It timed out')\nscript: {'*': [{steps: [{call: search}, ok]}]}\n"
        "rules: [{never: {event: {type: tool.returned, data: {is_error: true}}}}]",
        None,
        "search may have failed",
    ),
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
        ('{"exit_code": 1}', "unclear"),
        ('{"exit_code": 0}', "success"),
        ("Could not reach the site", "unclear"),
        ('{"OK": False}', "unclear"),
        ("Return code 2", "unclear"),
        ("Der Aufruf für x: TIMEOUT", "unclear"),
        ('{"content": [], "isError": true}', "failure"),
        ("2 fields are wrong. Fix the errors and try again.", "failure"),
    ],
)
def test_what_a_result_says(result, expected):
    assert outcome_of(ToolReturned.of(Event(1, 0, "tool.returned", "gateway", data={"result": result}))) == expected
