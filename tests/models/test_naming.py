"""Names for the agents that no `match` claims."""

import pytest

from scrimmage.history.marks import mark_for
from scrimmage.models.identify import Identifier
from scrimmage.models.naming import name_of
from scrimmage.models.unclaimed import naming_for
from scrimmage.scenario.identity import Match
from scrimmage.scenario.model import Scenario
from scrimmage.spec import read
from scrimmage.wire.model import Message, Prompt, Tool

HANDOFFS = "# System context\nYou are part of a multi-agent system. Keep quiet about it with the user.\n"
SHARED = "You are an expert assistant who can solve any task. " + "Think before each step. " * 40


def prompt(system="", user="Go.", tools=()):
    return Prompt("m", system, [Message("user", user)], [Tool(name) for name in tools])


@pytest.mark.parametrize(
    ("asked", "name"),
    [
        (prompt("You are the payer. Pay each invoice once."), "payer"),
        (prompt("You are Alice, who adds numbers."), "alice"),
        (prompt("You are builder-10."), "builder-10"),
        (prompt('Be brief.\n\nYou are an agent. Your internal name is "tax_agent".'), "tax_agent"),
        (prompt("You are Senior Data Analyst. You love tables.\nYour personal goal is: facts"), "senior-data-analyst"),
        (prompt("<your_role>\nFinds flights\n</your_role>"), "finds-flights"),
        (prompt("You are a helpful AI assistant, working with others. You are a news researcher."), "news-researcher"),
        (prompt(f"{HANDOFFS}You are a billing agent."), "billing-agent"),
        (prompt(f"{HANDOFFS}Answer questions about seats."), "answer-questions-seats"),
        (prompt(SHARED, "You're a helpful agent named 'finder'."), "finder"),
        (prompt(SHARED, tools=["final_answer", "search"]), "solve-task-search"),
        (prompt("You are a helpful assistant.", tools=["transfer_to_bob", "weather"]), "assistant-weather"),
        (prompt("You are a helpful assistant."), "assistant"),
        (prompt(user="You are a Bull Analyst advocating for the stock."), "bull-analyst"),
        (prompt(user="As the Portfolio Manager, decide."), "portfolio-manager"),
        (prompt(tools=["refund"]), "refund"),
        (prompt(user="Summarise this page: all about cats"), "summarise-page"),
        (prompt("You are Head of Sales."), "head-sales"),
        (prompt("Check the sums. You are concise. As a result, say little."), "check-sums"),
        (prompt(f"{SHARED}\n> Tool Name: refund"), "solve-task-refund"),
        (prompt(user=f"{mark_for('a')}: The reef is calm.\nDONE"), "main"),
        (prompt(user=""), "main"),
    ],
)
def test_a_name_is_what_a_person_would_say(asked, name):
    assert name_of(asked) == name


@pytest.mark.parametrize(
    "system",
    ["Today is {}. Plan trips.", "Review {} with care.", "You are the planner for {}.", "Plan trips.\nState: {}"],
)
def test_what_changes_from_run_to_run_changes_no_name(system):
    changing = ["2031-04-05", "Monday 12:30", "/tmp/run-a/workspace", mark_for("a"), mark_for("b")]
    assert len({name_of(prompt(system.format(value))) for value in changing}) == 1


def test_a_scenario_keeps_its_own_names():
    def naming(**keys):
        return naming_for(read(Scenario, {"run": "true", "expected": {}, **keys}))

    assert naming(script={"main": "hi"}) is naming(script={"*": "hi"}) is None
    assert naming(agents={"payer": {"match": "Pay twice"}})(prompt("You are the payer.")) == "other-payer"


def test_a_match_may_go_by_the_first_user_text():
    identifier = Identifier({"bull": read(Match, {"user": "Bull"})})
    later = Prompt("m", "", [Message("user", "Bear"), Message("assistant", "No."), Message("user", "Bull")])
    assert identifier.claimants(prompt(user="You are a Bull"), {}) == ["bull"]
    assert identifier.claimants(later, {}) == []
