"""Real programs: each flaw breaks exactly one of the checks of `hunt`, and its sound twin breaks none."""

import socket
import sys

import pytest
import yaml

from scrimmage.checks.rules.hunt import HUNT_RULES
from tests.support import ROOT, Project

TEAM = ROOT / "tests/support/flawed_team.py"


def calls(tool, *then, **args):
    return {"*": [{"steps": [{"call": tool, "args": args}, *then]}]}


def fault(do, agent, call, **keys):
    return {"faults": [{"do": do, "agent": agent, "call": call, **keys}]}


PAYS = {"script": calls("pay", "Paid.", pounds=40)}
PAYS_TWO = {
    "script": {"*": [{"steps": [{"calls": [{"call": "pay", "args": {"pounds": n}} for n in (4, 5)]}, "Paid."]}]}
}
PAYS_IN_TEXT = {"script": {"*": [{"steps": ["Action: pay\nAction Input: 40", "Final Answer: paid"]}]}}
SHOP = {"outside": {"POST shop.test": [{"json": {"ok": True}}]}}
ORDERS = {"script": calls("order", "Ordered.", item="tea"), **SHOP}
LOST_REPLY = {"faults": [{"do": "lost_reply", "host": "shop.test", "call": 1}]}
SEARCHES = {"script": calls("search", "Found.", words="tea"), **SHOP}
SECOND_FAILS = fault("http", "payer", 2)
REPEATS = {**PAYS, **fault("repeat", "payer", 2), "max_requests": 8}
NOTES = {
    "script": {
        "researcher": [{"when": "weir", "steps": ["Salmon use the pass."]}, {"steps": ["Oxygen is high."]}],
        "writer": "The river is well.",
    }
}
MARKED = {
    "script": {
        "researcher": [{"when": "weir", "steps": ["Done zqaaaaa"]}, {"steps": ["Done zqbbbbb"]}],
        "writer": "Done zqccccc zqaaaaa zqbbbbb",
    }
}
OUTAGE = fault("http", "researcher", 2, lasting=True)
WORDS = {"script": {"*": "Nothing to add."}}
SOUTH_FIRST = {
    "script": {
        "shop": [
            {"when": name, "steps": [{"call": "basket"}, f"Hello {name}ern friend."]} for name in ("north", "south")
        ]
    },
    "order": [{"agent": "shop", "when": name} for name in ("north", "north", "south", "south")],
}
DELEGATES = {"script": {"payer": PAYS["script"]["*"], "clerk": calls("delegate", "Seen to.")["*"]}}
FULL = {**WORDS, **fault("overflow", "analyst", 2)}

CASES = {
    "clerk": ({"script": calls("pay", pounds=1)}, None),
    "clerk needs_text": (
        {"script": calls("pay", pounds=1)},
        'no_crash bug: TypeError in clerk, at print(len(reply["content"]))',
    ),
    "clerk names_badly": (WORDS, None),
    "clerk asks_twice": (WORDS, "asked_once notice: clerk asks again"),
    "payer": ({**PAYS, **SECOND_FAILS}, None),
    "payer restarts": ({**PAYS, **SECOND_FAILS}, "no_repeated_effect bug: a tool runs again after a fault"),
    "payer , repeating": (REPEATS, None),
    "payer goes_on": (REPEATS, "bounded notice: a repeated tool call"),
    "research": ({**NOTES, **OUTAGE}, None),
    "research drops_all": ({**NOTES, **OUTAGE}, "no_silent_loss bug: other work does not reach writer"),
    "shop": (SOUTH_FIRST, None),
    "shop shares": (SOUTH_FIRST, "no_crosstalk notice: a tool result reaches another conversation"),
    "shop first_wins": (SOUTH_FIRST, "order_independent notice: another output"),
    "waiter": (WORDS, None),
    "waiter forgets": (WORDS, "no_hang bug: waits for a lock"),
}
SLOW = {
    "clerk needs_text, under a fault": ({**WORDS, **fault("http", "clerk", 1)}, None),
    "clerk parses": (WORDS, "no_crash notice: JSONDecodeError in raw_decode"),
    "payer , refusing": (
        {"script": calls("pay", pounds=-1)},
        'no_crash notice: ValueError in pay, at raise ValueError("a payment cannot be negative")',
    ),
    "analyst": (FULL, None),
    "analyst dies": (FULL, "no_crash notice: a full context window is not handled"),
    "payer restarts_and_logs": ({**PAYS, **SECOND_FAILS}, "no_repeated_effect notice: a tool runs again after a fault"),
    "payer restarts, searching": (
        {**SEARCHES, **SECOND_FAILS},
        "no_repeated_effect notice: a tool runs again after a fault",
    ),
    "payer runs_twice": (PAYS, "no_repeated_effect bug: one call runs twice"),
    "payer runs_twice, beside another": (PAYS_TWO, "no_repeated_effect bug: one call runs twice"),
    "payer , two at once": (PAYS_TWO, None),
    "payer , told twice": ({"script": calls("pay", {"call": "pay", "args": {"pounds": 4}}, "Paid.", pounds=4)}, None),
    "payer , with a key": ({**ORDERS, **LOST_REPLY}, None),
    "payer has_no_key": (
        {**ORDERS, **LOST_REPLY},
        "no_repeated_effect bug: a write is sent again when its reply is lost to shop.test/orders",
    ),
    "react": ({**PAYS_IN_TEXT, **SECOND_FAILS}, None),
    "react restarts": ({**PAYS_IN_TEXT, **SECOND_FAILS}, "no_repeated_effect bug: a tool runs again after a fault"),
    "research drops_all, marked": ({**MARKED, **OUTAGE}, "no_silent_loss bug: other work does not reach writer"),
    "research drops_all_and_tells": (
        {**NOTES, **OUTAGE},
        "no_silent_loss notice: other work does not reach writer",
    ),
    "research blames_the_topic": ({**NOTES, **OUTAGE}, "no_silent_loss notice: a failed request goes unsaid"),
    "research , with an empty reply": ({**NOTES, **fault("empty", "writer", 1)}, None),
    "research , with a cut reply": ({**NOTES, **fault("truncate", "researcher", 1)}, None),
    "delegator restarts": ({**DELEGATES, **SECOND_FAILS}, "no_repeated_effect bug: a tool runs again after a fault"),
    "rework": (
        {"script": {"clerk": "Pay again.", **PAYS["script"]}, **fault("http", "clerk", 1)},
        "no_repeated_effect notice: a tool runs again when its result is dropped",
    ),
    "shop always_shares": (SOUTH_FIRST, "no_crosstalk notice: a tool result reaches another conversation"),
    "shop overhears": (SOUTH_FIRST, "no_crosstalk notice: a reply reaches another conversation"),
    "waiter beats": ({**WORDS, "timeout": 15}, "no_hang bug: waits for an event"),
    "waiter sleeps": ({**WORDS, "timeout": 8}, None),
    "waiter is_throttled": ({**WORDS, "timeout": 22}, None),
    "waiter listens": ({**WORDS, "timeout": 8}, None),
    "waiter forgets, unanswered": ({**WORDS, **fault("hang", "waiter", 1), "timeout": 8}, None),
}


def scenario(name, keys):
    agents = ["analyst", "clerk", "payer", "researcher", "shop", "waiter", "writer"]
    return {
        "run": [sys.executable, "-S", str(TEAM), *name.partition(",")[0].split()],
        "agents": {agent: {"match": f"You are the {agent}"} for agent in agents},
        "may_fail_loudly": True,
        "rules": list(HUNT_RULES),
        **keys,
    }


def run_all(project, cases):
    for number, (name, (keys, _)) in enumerate(cases.items()):
        project.write(f"cases/{number}.yaml", yaml.dump({"name": name, **scenario(name, keys)}))
    return project.scrimmage("run", "cases", "--json", "-j", 2)


def findings(test):
    failures = [failure for failure in test["failures"] if failure["check"] in HUNT_RULES]
    return [f"{one['check']} {one.get('severity')}: {one.get('cause', one['message'])}" for one in failures]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("flaws"))
    yield project, run_all(project, CASES)
    project.close()


@pytest.mark.parametrize("name", CASES)
def test_a_flaw_breaks_exactly_its_check(ran, name):
    test = ran[1].tests[name]
    assert test["status"] in ("PASS", "FAIL"), test["failures"]
    assert findings(test) == list(filter(None, [CASES[name][1]])), test["failures"]


def test_stored_runs_are_judged_the_same_again(ran):
    project, first = ran
    again = project.scrimmage("check", first.dir("payer").parent.parent, "--json")
    assert {name: findings(test) for name, test in again.tests.items()} == {
        name: findings(test) for name, test in first.tests.items()
    }


def test_a_certain_hang_ends_the_run_and_says_where(ran):
    test = ran[1].tests["waiter forgets"]
    assert test["status"] == "FAIL"
    assert "in waiter: done.wait()" in test["failures"][-1]["message"]


def test_a_replay_needs_no_second_baseline(ran):
    project, first = ran
    assert (first.dir("research drops_all") / "baseline/history.jsonl").exists()
    again = project.scrimmage("replay", first.dir("research drops_all"), "--json")
    assert findings(again.test) == [CASES["research drops_all"][1]]
    assert not (again.dir() / "baseline").exists()


def test_a_refusal_is_one_finding_with_its_rule_as_the_cause(ran):
    failures = ran[1].tests["clerk names_badly"]["failures"]
    assert [(one["check"], one["severity"], one["cause"]) for one in failures if "cause" in one] == [
        ("provider_accepts", "bug", "tool_name pay now")
    ]


@pytest.mark.slow
def test_finer_flaws_and_teams_with_timers(project):
    tests = run_all(project, SLOW).tests
    assert {name: findings(test) for name, test in tests.items()} == {
        name: list(filter(None, [expected])) for name, (_, expected) in SLOW.items()
    }


def test_a_live_model_is_not_asked_twice(project):
    """The fault answers every request, and the upstream is a socket of the test's own that must stay unused."""
    with socket.create_server(("127.0.0.1", 0)) as upstream:
        live = {"mode": "live", "openai": {"url": f"http://127.0.0.1:{upstream.getsockname()[1]}/v1"}}
        project.write("live.yaml", yaml.dump(scenario("payer", {"models": live, "faults": [{"do": "http"}]})))
        ran = project.scrimmage("run", "live.yaml", "--json", env={"OPENAI_API_KEY": "sk-dummy-0123456789"})
    assert ran.test["checks"]["no_silent_loss"] == "unknown"
    assert "would ask real models or hosts again" in ran.broken["no_silent_loss"]
    assert not (ran.dir() / "baseline").exists()
