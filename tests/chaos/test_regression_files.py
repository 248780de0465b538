"""A regression test fails while its bug is there, passes once it is mended, and says when it has gone stale."""

import json

import pytest
import yaml

from tests.support.races import scenario, team

RACE = """
    import contextlib
    change = os.environ.get("CHANGE")
    state = {"count": 0}
    lock = threading.Lock() if FIXED else contextlib.nullcontext()
    def add(agent, turns):
        if change == "a new first step":
            ask(agent, "read the house rules")
        think(agent, turns + {"more turns": 2, "fewer turns": -1}.get(change, 0) * (agent == "b"))
        with lock:
            seen = state["count"]
            ask(agent, f"add one to the count, which is {seen}" + " now" * (change == "a word more"))
            state["count"] = seen + 1
    def reworded():
        ask("b", "Bonjour")
    other = reworded if change == "reworded" else lambda: add("c" if change == "renamed" else "b", 3)
    in_threads(lambda: add("a", 0), other)
    check(state["count"] == 2 or change in ("renamed", "reworded"), "an update was lost")
"""
FRAGILE = """
    if os.environ.get("CHANGE"):
        ask("a", "read the house rules")
    for text in ("plan the work", "write the report"):
        try:
            ask("a", text)
        except ModelError:
            check(FIXED or "plan" in text, "the report was lost")
            ask("a", text)
"""


def found(project, name, code, *flags):
    team(project, name, code)
    outcome = project.scrimmage("explore", scenario(project, {name: {}}), "--json", "-j", 1, *flags)
    told = outcome.json["exploration"][f"t-{name}"]
    assert told["reproduced"], outcome
    file = project.path / told["regression"]
    return yaml.safe_load(file.read_text()) | {"scenario_dir": str(project.path)}


def run(project, regression, **env):
    return project.run(json.dumps(regression | {"env": regression["env"] | env}))


def unmet(outcome):
    return [event.data["message"] for event in outcome.history().of("observed.warning") if event.data.get("unmet")]


@pytest.fixture(scope="module")
def race(shared):
    return found(shared, "race", RACE)


@pytest.fixture(scope="module")
def fragile(shared):
    return found(shared, "fragile", FRAGILE, "--fault-kind", "malformed")


def test_it_is_strict_and_names_its_origin(race):
    assert (race["strict"], race["regression_of"]) == (True, "t-race")


@pytest.mark.parametrize("change", ["", "more turns", "fewer turns", "a new first step", "a word more"])
def test_it_keeps_catching_the_bug_as_the_team_changes(shared, race, change):
    outcome = run(shared, race, CHANGE=change)
    assert "an update was lost" in outcome.broken["exit_code"], outcome
    assert unmet(outcome) == []


def test_it_passes_on_a_fix_that_makes_its_order_impossible(shared, race):
    turns = sorted(race["order"], key=lambda turn: turn["agent"] == "a")  # It has the lock that b's last turn needs.
    outcome = run(shared, race | {"order": {"turns": turns, "max_hold": "200ms"}}, TWIN="fixed")
    assert (outcome.code, unmet(outcome)) == (0, []), outcome
    assert outcome.history().of("observed.divergence")


@pytest.mark.parametrize(("change", "nearest"), [("renamed", 'c for "think 1"'), ("reworded", 'b for "Bonjour"')])
def test_it_is_stale_once_an_agent_of_its_order_is_replaced(shared, race, change, nearest):
    outcome = run(shared, race | {"order": {"turns": race["order"], "max_hold": "1s"}}, CHANGE=change)
    [message] = unmet(outcome)
    assert outcome.broken["evidence"] == message
    assert "is stale" in message and message.endswith(f"the nearest was a reply to {nearest}")


def test_texts_that_are_new_in_every_run_leave_an_order_that_counts(project):
    noisy = """
        import random
        ended = []
        noise = lambda: "".join(random.choices("ghijklmnopqrstuvwxyz", k=40))
        in_threads(*(lambda a=a: (ask(a, noise()), ended.append(a)) for a in "ab"))
        check(ended[0] == "a", "b ended first")
    """
    assert found(project, "noisy", noisy)["order"] == ["b", "a"]


def test_a_fault_is_stale_once_it_hits_another_request(shared, fragile):
    [message] = unmet(run(shared, fragile, CHANGE="yes"))
    assert message.endswith('is meant for "write the report", and it hit "plan the work"')


def test_a_fault_that_the_team_gets_over_is_not_stale(shared, fragile):
    retry = fragile["faults"][0] | {"call": 9}
    outcome = run(shared, fragile | {"faults": [*fragile["faults"], retry]}, TWIN="fixed")
    assert (outcome.code, unmet(outcome)) == (0, []), outcome


def test_a_file_that_only_counts_passes_with_a_warning(shared, race, fragile):
    def unworded(regression, **keys):
        return {key: value for key, value in regression.items() if key not in ("strict", "regression_of")} | keys

    by_order = run(shared, unworded(race, order=["a", "b"]))
    by_fault = run(shared, unworded(fragile, faults=[{"do": "malformed", "agent": "a", "call": 2}]), CHANGE="yes")
    for outcome in (by_order, by_fault):
        [message] = unmet(outcome)
        assert (outcome.code, "may be stale" in message) == (0, True), outcome


def test_a_misspelt_turn_meets_nothing(project):
    team(project, "one", "ask('scout', 'look')")
    outcome = project.run(scenario(project, {"one": {"order": ["scuot"]}}))
    [message] = unmet(outcome)
    assert message.endswith('scuot, and no such request came; the nearest was a reply to scout for "look"')
