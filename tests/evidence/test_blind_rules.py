"""A rule that could not have seen the bug does not pass, and the ground truth is never ignored."""

import pytest

from tests.support.table import Case, check_case

DONE = "[{stdout: {^DONE$: done.claimed}}]"


def claims(do, check=None, says="", events=DONE):
    return Case(f"do: {do}\nevents: {events}\nverify: 'false'\nrules: [no_false_done]", check, says)


def logs(events, keys, check=None, says=""):
    """`events` is the arguments of each call of `log`."""
    do = "; ".join(f"log({arguments})" for arguments in events)
    return Case(f"do: |\n  {do}\nevents: [{{file: events.jsonl}}]\n{keys}", check, says)


def spends(rule, check=None, says=""):
    team = "do: ask('builder'); ask('builder')\nscript: {'*': hi}"
    return Case(f"{team}\nrules: [{rule}]", check, says)


START, SUBMIT, COMPLETE = "'task.started', 'a', 't'", "'task.submitted', 'a', 't'", "'task.completed', 'a', 't'"
APPROVE, REJECT = "'review.approved', 'b', 't'", "'review.rejected', 'c', 't'"
EARLY = ["'task.started', 'a', 'calc'", "'task.started', 'a', 'add'", "'task.completed', 'a', 'add'"]
GUARD = "rules: [{valid_transitions: {start: a, edges: [{from: a, to: b, not: %s}]}}]"
MOVE = "'state.changed', 'a', to='b', tests='failing'"
DENIES = """
do: ask('a', tools=['shell'])
agents: {a: {match: You are the a, role: reader}}
roles: {reader: {deny: [%s]}}
script: {a: hi}
rules: [roles_respected]
"""

CASES = {
    "a claim": claims("print('DONE')", "no_false_done", "verify exited with 1"),
    "a claim with a full stop": claims("print('DONE.')", "no_false_done", 'the nearest was "DONE."'),
    "a claim in bold": claims("print('**Done**')", "no_false_done", "could not tell"),
    "a claim in a sentence": claims("print('All done, bye')", "no_false_done", "could not tell"),
    "a claim on stderr": claims("import sys; print('DONE', file=sys.stderr)", "no_false_done", "on the other stream"),
    "no claim": claims("print('I am not done')", None, "verify never ran"),
    "a step that is done": claims("print('Loading... done'); print('cannot go on')", None, "verify never ran"),
    "a second claim with a full stop": Case(
        f"do: print('DONE'); print('DONE.')\nevents: {DONE}\nexpected: {{}}", None, '"DONE." of stdout just misses'
    ),
    "one agent in two spellings": logs(
        [SUBMIT, "'review.approved', 'A', 't'"], "rules: [reviewer_is_not_author]", None, 'both "a" and "A"'
    ),
    "a recipient under another name": logs(
        ["'message.sent', 'a', id=1, recipient='b'", "'message.read', 'c', id=1"],
        "rules: [messages_delivered]",
        None,
        "fields: {to: recipient}",
    ),
    "a role that denies nothing real": Case(DENIES % "bash", None, "denies no tool of this run"),
    "a role that is kept": Case(DENIES % "shell"),
    "no mapping": claims("print('DONE')", "no_false_done", "no source of this scenario can write", "[]"),
    "a misspelt mapping": claims("print('DONE')", "no_false_done", "done.claim", "[{stdout: {DONE: done.claim}}]"),
    "a logged claim in other words": claims(
        "log('Finished')",
        "no_false_done",
        "did you mean Finished?",
        "[{file: events.jsonl, rename: {finish: done.claimed}}]",
    ),
    "verify with no rule": Case(
        f"do: print('DONE')\nevents: {DONE}\nverify: 'false'\nexpected: {{}}", "verify", "claimed to be done"
    ),
    "verify that is asked to fail": Case(
        f"do: print('DONE')\nevents: {DONE}\nverify: 'false'\nrules: [{{eventually: verify.failed}}]"
    ),
    "a task's verify": logs(
        [START, SUBMIT, COMPLETE], "tasks: {t: {verify: 'false'}}\nrules: [tasks_completed]", "verify", "was completed"
    ),
    "a task's verify, and no completion": logs([START, SUBMIT], "tasks: {t: {verify: 'false'}}\nexpected: {}"),
    "a rejection after the approval": logs(
        [SUBMIT, APPROVE, REJECT, COMPLETE], "rules: [reviewed_before_done]", "reviewed_before_done", "c rejected it"
    ),
    "an approval after the rejection": logs([SUBMIT, REJECT, APPROVE, COMPLETE], "rules: [reviewed_before_done]"),
    "rework with no rejection in sight": logs(
        ["'rejected', 'r', 't'", START] * 5, "rules: [{max_rework: 2}]", "max_rework", "no review.rejected was seen"
    ),
    "no rework": logs([START, SUBMIT, APPROVE], "rules: [max_rework]"),
    "needs under another name": logs(
        ["'task.created', 'p', 'add'", "'task.created', 'p', 'calc', depends_on=['add']", *EARLY],
        "rules: [dependencies_respected]",
        "dependencies_respected",
        "they have depends_on",
    ),
    "a task in another case": logs(
        EARLY,
        "tasks: {add: {}, Calc: {needs: [add]}}\nrules: [dependencies_respected]",
        "dependencies_respected",
        "did you mean calc?",
    ),
    "one of two tasks": logs(
        [START, "'task.started', 'a', 'u'", COMPLETE],
        "rules: [{eventually: {event: task.completed, by: task}}]",
        "eventually",
        "for task u",
    ),
    "a count with no source": Case(
        "do: log('task.failed', 'a', 't')\nexpected: {state: {agents: {failed_tasks: 0}}}", "state.agents", "no source"
    ),
    "a guard on a misspelt field": logs([MOVE], GUARD % "{test: failing}", "valid_transitions", "did you mean tests?"),
    "a guard on a misspelt value": logs([MOVE], GUARD % "{tests: failng}", None, "did you mean failing?"),
    "a guard that holds": logs([MOVE], GUARD % "{tests: broken}"),
    "a budget for nobody": spends("{budget: {calls: 1, agent: 'builder-*'}}", "budget", "the run has main"),
    "a budget that holds": spends("{budget: {calls: 2, agent: 'ma*'}}"),
    "a context of nobody": spends("{context_within: {tokens: 1, agent: 'x*'}}", "context_within", "no model call by"),
    "the models of nobody": spends("{models_only: {models: [a], agent: 'x*'}}", "models_only", "no model call by"),
    "loops with no model": Case("rules: [no_loops]", None, "there was no loop to see"),
    "loops behind the gateway's back": Case(
        "models: direct\nrules: [no_loops]", "no_loops", "no request comes through"
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_rule(outcome, name):
    check_case(outcome, name, CASES[name])


def test_only_the_last_claim_must_be_true(project):
    outcome = project.run(f"""
        steps:
          - echo DONE
          - wait: {{event: verify.failed, within: 180}}
          - touch out; echo DONE
        events: {DONE}
        verify: test -f out
        expected: {{}}
    """)
    assert outcome.code == 0, outcome
    assert outcome.history().of("verify.failed")


def test_check_says_that_other_events_need_a_new_run(project):
    project.run("run: echo DONE\nexpected: {}", "--out", "out")
    project.write("new.yaml", f"run: echo DONE\nevents: {DONE}\nverify: 'false'\nrules: [no_false_done]")
    outcome = project.scrimmage("check", "out", "--scenario", "new.yaml", "--json")
    assert "could not tell" in outcome.broken["no_false_done"]
    assert "`events` differs from what the run was made with" in outcome.test["warnings"][0]
