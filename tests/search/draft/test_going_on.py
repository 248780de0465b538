"""`init` says where a program got stuck, and goes on once the script has been edited."""

import pytest

from tests.support.small_teams import App

PICKY = """
    history = [{"role": "user", "content": "Plan it."}]
    for attempt in range(20):
        plan = ask("You are the planner.", history)
        if plan.startswith("PLAN="):
            print(ask("You are the builder.", plan))
            break
        history += [{"role": "assistant", "content": plan}, {"role": "user", "content": "Could not parse that."}]
    else:
        print("Sorry.")
"""


def test_a_run_that_ends_in_parse_errors_is_no_pass_and_an_edit_takes_it_further(project):
    app = App(project, PICKY)
    said = app.init()
    assert "only ended by hitting a limit: it asked planner 20 times" in said and "It fails" in said
    assert "STUCK" in app.file.read_text() and "script" in app.broken()

    app.edit("Message 1 from planner.", "'PLAN=dig a hole'  # my own words", "team.yaml")
    said = project.scrimmage("init").stdout
    assert "saw 2 agents: planner and builder" in said and "It passes" in said
    text = app.file.read_text()
    assert "'PLAN=dig a hole'  # my own words" in text and "STUCK" not in text
    assert {"reaches": {"from": "planner", "to": "builder", "directly": True}} in app.draft["rules"]

    app.init()
    assert app.file.read_text() == text


@pytest.mark.slow
def test_checks_that_an_edit_outdates_are_drafted_again_and_the_users_own_stay(project):
    app = App(
        project,
        """
        verdict = ask("You are the guard.", "Who goes there?")
        print(ask("You are the host.", verdict) if "swordfish" in verdict else verdict)
        """,
    )
    app.init()
    app.edit("Message 1 from guard.", "The word is swordfish.", "team.yaml")
    app.edit("  - no_loops\n", "  - no_loops\n  - budget: {calls: 5}  # mine\n", "team.yaml")
    before = app.file.read_text()
    said = project.scrimmage("init", "team.yaml").stdout
    assert "removed, since it no longer fits the script: {sequence" in said and "It passes" in said
    assert {"sequence": {"of": ["guard", "host"], "mode": "exact"}} in app.draft["rules"]
    assert "budget: {calls: 5}  # mine" in app.file.read_text()
    assert [copy.read_text() for copy in project.path.glob(".scrimmage/*/team.yaml.before")] == [before]


def test_replies_are_given_in_order_where_they_must_be_and_lost_work_is_not_drafted_away(project):
    app = App(
        project,
        """
        while (who := ask("You are the boss.", "Next?")) != "END":
            print(ask("Write code.", who))
        """,
    )
    scenario = "agents: {boss: {match: boss}}\nscript:\n  boss:\n    steps: [coder, END]  # mine\nrules: [no_loops]\n"
    scenario += "max_requests: 5\n"
    project.write("team.yaml", "# Drafted by `scrimmage init`.\nworkspace: .\nrun: [python, -S, app.py]\n" + scenario)
    assert "saw 2 agents: boss and coder" in app.init()
    assert "[coder, END]  # mine" in app.file.read_text() and app.draft["script"]["boss"]["in_order"]
    app.edit("print(", "(")
    assert "It fails" in app.init() and app.draft["expected"] == {"stdout": "Message 1 from coder"}


def test_a_scenario_that_a_user_wrote_loses_no_check(project):
    app = App(project, 'print(ask("You are the host.", ask("You are the guard.", "Who?")))')
    own = "workspace: .\nrun: [python, -S, app.py]\nagents: {guard: {match: guard}}\nscript: {guard: Open up.}\n"
    project.write("team.yaml", own + "expected: {stdout: WELCOME}\n")
    assert "It fails" in app.init()
    assert app.draft["expected"] == {"stdout": "WELCOME"} and list(app.draft["script"]) == ["guard", "host"]


@pytest.mark.parametrize(
    ("text", "said"), [("mine", "cannot go on from it"), ("{run: make, rules: [no_loops]}", "tests another command")]
)
def test_any_other_file_is_left_as_it_is(project, text, said):
    project.write("team.yaml", text)
    outcome = project.scrimmage("init", "--", "python", "app.py")
    assert outcome.code == 2 and "team.yaml already exists" in outcome.stderr and said in outcome.stderr
    assert (project.path / "team.yaml").read_text() == text


@pytest.mark.parametrize(
    ("source", "said", "passes"),
    [
        (
            'ask("You are the solver.", "go"); print("Reached max steps.")',
            'limit: it printed "Reached max steps."',
            False,
        ),
        ('ask("You are the talker.", "go"); print("Maximum number of turns 1 reached.")', "hitting a limit", True),
        ('[ask("You are the parser.", "go") for _ in range(3)]; print("none")', "it asked parser 3 times", False),
        ('print([ask("You are the voter.", "go") for _ in range(3)])', "checks who ran and the result", True),
        ('int(ask("You are the counter.", "go"))', "did not carry the program to its end: it exited with 1", False),
        ('ask("You are the poet.", "go"); print("Something went wrong.")', "had no use for the answer of poet", False),
        ("import absent", "No module named 'absent'", False),
    ],
)
def test_how_the_program_ended_is_said_and_a_broken_run_is_no_pass(project, source, said, passes):
    printed = App(project, source).init()
    assert said in printed and ("It passes" in printed) == passes
    assert ("limit" in printed) == ("limit" in said or "times" in said)
