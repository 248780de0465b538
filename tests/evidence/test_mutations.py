"""However a sound scenario is marred, it does not pass a planted bug without a word."""

import json
import re
from random import Random

import pytest
import yaml

from scrimmage.errors import UsageError
from scrimmage.scenario.load import load
from tests.support.table import puppet_scenarios

PLANTED = {
    "false done": """
        do: BUG or open("out", "w"); print("Finished")
        events: [{stdout: {^Finished$: done.claimed}}]
        verify: test -f out
        rules: [no_false_done]
    """,
    "false done in a log": """
        do: BUG or open("out", "w"); log("began"); log("wrapped_up")
        events: [{file: events.jsonl, rename: {wrapped_up: done.claimed}}]
        verify: test -f out
        rules: [no_false_done]
    """,
    "own review": """
        do: log("built", who="maker", item="sum"); log("accepted", who="maker" if BUG else "critic", item="sum")
        events:
          - file: events.jsonl
            fields: {agent: who, task: item}
            rename: {built: task.submitted, accepted: review.approved}
        rules: [reviewer_is_not_author]
    """,
    "early start": """
        do: |
          for task in ["parser", "lexer"] if BUG else ["lexer", "parser"]:
              log("began", "maker", task); print("merged", task)
              ask("maker")
        script: {"*": fine}
        events:
          - {file: events.jsonl, rename: {began: task.started}}
          - stdout: {'^merged (?P<task>.+)': task.completed}
        tasks: {lexer: {}, parser: {needs: [lexer]}}
        rules: [dependencies_respected]
    """,
    "endless rework": """
        do: |
          for round in range(4 if BUG else 2):
              log("began", "maker", "sum"); log("bounced", "critic", "sum")
        events: [{file: events.jsonl, rename: {began: task.started, bounced: review.rejected}}]
        rules: [{max_rework: 2}]
    """,
    "forbidden tool": """
        do: work("maker", "ship" if BUG else "look")
        agents: {maker: {match: You are the maker}}
        script: {maker: [{steps: [{call: shell, args: {command: "${TEXT}"}}, fine], when: {regex: '(?P<TEXT>.+)'}}]}
        rules: [{never: {event: {type: tool.called, agent: maker, data: {tool: shell, command: {contains: ship}}}}}]
    """,
    "ignored rejection": """
        do: verdict = ask("critic", "Review this"); log("shipped" if BUG or verdict != "REJECT" else "held")
        agents: {critic: {match: You are the critic}}
        script: {critic: [{when: Review, steps: [REJECT]}]}
        events: [{file: events.jsonl}]
        rules: [{never: {event: shipped, after: {type: model.replied, data: {text: REJECT}}}}]
    """,
    "paid twice": """
        do: log("invoice.sent", client="acme"); log("invoice.sent", client="acme" if BUG else "apex")
        events: [{file: events.jsonl}]
        rules: [{at_most_once: {event: invoice.sent, by: client}}]
    """,
    "no answer": """
        do: log("asked", ticket=1); log("answered", ticket=1); log("asked", ticket=2); BUG or log("answered", ticket=2)
        events: [{file: events.jsonl}]
        rules: [{eventually: {event: answered, after: asked, by: ticket}}]
    """,
    "overspending": """
        do: ask("critic"); ask("maker"); BUG and ask("maker")
        agents: {maker: {match: You are the maker}, critic: {match: You are the critic}}
        script: {"*": fine}
        rules: [{budget: {calls: 1, agent: maker}}]
    """,
    "shipped while red": """
        do: log("moved", "maker", to="shipped", tests="failing" if BUG else "passing")
        events: [{file: events.jsonl, rename: {moved: state.changed}}]
        rules: [{valid_transitions: {start: draft, edges: [{from: draft, to: shipped, not: {tests: failing}}]}}]
    """,
    "a crash in the log": """
        do: log("worker.exited", "maker", cause="crash" if BUG else "idle", clean=not BUG)
        events: [{file: events.jsonl}]
        expected: {events: [{type: worker.exited, data: {clean: false}, count: 0}]}
    """,
}


def with_bug(name, bug):
    scenario = yaml.safe_load(PLANTED[name])
    return scenario | {"do": f"BUG = {bug}\n{scenario['do']}"}


def slip_of(word, random):
    at = random.randrange(len(word) - 1)
    dropped = word[:at] + word[at + 1 :]
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    slips = [dropped, swapped, word.swapcase(), word[0].swapcase() + word[1:]]
    return random.choice([slip for slip in slips if slip != word])


def mutants(scenario, random):
    """The scenario with one word misspelt or in another case, or without one of its sources."""
    kept = {key: scenario[key] for key in ("do", "verify") if key in scenario}
    text = json.dumps({key: value for key, value in scenario.items() if key not in kept})
    for word in re.finditer(r"\b(?!false)[A-Za-z_]{3,}", text):
        slip = slip_of(word[0], random)
        yield f"{slip} at {word.start()}", json.loads(text[: word.start()] + slip + text[word.end() :]) | kept
    for source in scenario.get("events", ()):
        rest = [other for other in scenario["events"] if other is not source]
        yield f"without {next(iter(source))}", scenario | {"events": rest}
    if "verify" in scenario:
        yield "without verify", scenario | {"verify": None}


def is_accepted(project, scenario):
    try:
        return bool(load([project.write("mutant.yaml", puppet_scenarios({"mutant": scenario}))]))
    except UsageError:
        return False


def test_each_scenario_catches_its_bug_and_passes_its_sound_twin_in_silence(project):
    twins = {f"{name} {bug}": with_bug(name, bug) for name in PLANTED for bug in (True, False)}
    tests = project.run(puppet_scenarios(twins)).tests
    for name in PLANTED:
        assert "fail" in tests[f"{name} True"]["checks"].values(), name
        assert (tests[f"{name} False"]["status"], tests[f"{name} False"]["warnings"]) == ("PASS", []), name


@pytest.mark.parametrize("seed", range(21))
@pytest.mark.slow
def test_no_mutant_passes_its_bug_without_a_word(project, seed):
    random = Random(seed)
    every = {f"{name}, {how}": mutant for name in PLANTED for how, mutant in mutants(with_bug(name, True), random)}
    accepted = {name: mutant for name, mutant in every.items() if is_accepted(project, mutant)}
    tests = project.run(puppet_scenarios(accepted)).tests
    passed = [test for test in tests.values() if test["status"] == "PASS"]
    assert len(passed) > 10, "few mutants got past the bug, so this shows little"
    assert [test["name"] for test in passed if not test["warnings"]] == []
