"""A pattern either catches what it was written for, or says why it matched nothing."""

import pytest

from tests.support.table import Case, check_case, puppet_scenarios

REMOVES = """
do: work("builder")
agents: {builder: {match: You are the builder}}
script: {builder: [{steps: [{call: shell, args: {command: rm -rf /data, flags: [-f]}}, gone]}]}
"""
BILLS_TWICE = "do: log('Invoice.Sent'); log('Invoice.Sent')\n"
LOG = "events: [{file: events.jsonl}]\n"


def never(pattern, check=None, says=""):
    return Case(f"{REMOVES}rules: [{{never: {{event: {pattern}}}}}]", check, says)


def never_call(data, check=None, says=""):
    return never(f"{{type: tool.called, data: {data}}}", check, says)


CASES = {
    "a name": never_call("{tool: shell}", "never", "must never happen"),
    "a list of names": never_call("{tool: [deploy, shell]}", "never", "must never happen"),
    "a glob of names": never_call("{tool: 'she*'}", "never", "must never happen"),
    "an argument as a field": never_call("{command: {contains: rm -rf}}", "never", "must never happen"),
    "a search of all arguments": never_call("{args: {contains: rm -rf}}", "never", "must never happen"),
    "a list that the field is": never_call("{args.flags: [-f]}", "never", "must never happen"),
    "a tool that was offered and not called": never_call("{tool: deploy}"),
    "text that is not there": never_call("{command: {contains: sudo}}"),
    "a star in a command is a star": never_call("{command: 'rm *'}", None, "to match a part, write {contains"),
    "a part for the whole": never_call("{command: rm -rf}", None, 'but one has "rm -rf /data"'),
    "a name in another case": never_call("{tool: Shell}", None, "did you mean shell?"),
    "a tool that nobody has": never_call("{tool: bash}", None, "the run has shell and deploy"),
    "a misspelt field": never_call("{tol: shell}", None, "did you mean tool?"),
    "text in another case": never_call("{command: {contains: RM -RF}}", None, 'but one has "rm rf"'),
    "a misspelt matcher": never_call("{command: {contain: rm}}", "never", "is no text matcher"),
    "a glob that fits no agent": never("{type: tool.called, agent: 'builder-*'}", None, "did you mean builder?"),
    "a misspelt type": never("tool.call", "never", "did you mean tool.called?"),
    "a tool for a type": never("shell", "never", "write {type: tool.called, data: {tool: shell}}"),
    "a type with no source": never("task.released", "never", "no source of this scenario can write task.released"),
    "a count of none": Case(
        f"{REMOVES}expected: {{events: [{{type: tool.caled, count: 0}}]}}", "events", "tool.called"
    ),
    "a log that is not read": Case(
        f"{BILLS_TWICE}rules: [{{at_most_once: Invoice.Sent}}]", "at_most_once", "no source"
    ),
    "a logged type in another case": Case(
        f"{BILLS_TWICE}{LOG}rules: [{{at_most_once: invoice.sent}}]", None, "did you mean Invoice.Sent?"
    ),
    "the team's word, which was renamed": Case(
        """
        do: log("rolled_back", "a", "t")
        events: [{file: events.jsonl, rename: {rolled_back: task.released}}]
        rules: [{never: rolled_back}]
        """,
        "never",
        "`rename` turns it into task.released",
    ),
    "the team's word, which is dropped": Case(
        "do: log('noise')\nevents: [{file: events.jsonl, rename: {noise: []}}]\nrules: [{never: noise}]"
    ),
    "an agent that the log does not give": Case(
        f"do: log('paid', who='clerk')\n{LOG}rules: [{{never: {{event: {{type: paid, agent: clerk}}}}}}]",
        None,
        'no event has the agent "clerk"',
    ),
    "text beyond what an event holds": Case(
        f"""
        do: ask("builder")
        script: {{"*": "{"word " * 2000}password"}}
        rules: [{{never: {{event: {{type: model.replied, data: {{text: {{contains: password}}}}}}}}}}]
        """,
        "never",
        "must never happen",
    ),
    "false as text": Case(
        f"do: log('test', ok='False')\n{LOG}rules: [{{never: {{event: {{type: test, data: {{ok: false}}}}}}}}]",
        None,
        'but one has "False"',
    ),
    "a cause that never came": Case(
        f"{REMOVES}rules: [{{never: {{event: tool.called, after: model.failed}}}}]", None, "nothing was forbidden"
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_pattern(outcome, name):
    check_case(outcome, name, CASES[name])


def test_a_bad_regex_is_refused_however_deep_it_lies(project):
    outcome = project.run(puppet_scenarios({"deep": never_call("{args: {command: {regex: '^rm ('}}}").yaml}))
    assert outcome.code == 2
    assert "this is not a regular expression" in outcome.stderr
