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
BRIEFED = """
    RULES = "You work on the billing code. Follow the house style, keep changes small, and never touch production data."
    def brief(agent, task):
        ask(agent, f"{RULES} Your task: {task}. Answer in a few plain words, and say what you have changed.")
    change = os.environ.get("CHANGE")
    done = []
    def schema():
        brief("a", "create all tables" if change == "moved" else "prepare the schema"), done.append("a")
    def insert():
        brief("b", "do the insert"), done.append("b")
    if change == "moved":
        brief("a", "prepare the schema")
    elif change:
        brief("b", change), brief("a", "say hello")
    if FIXED:
        schema(), insert(), brief("a", "tidy up")
    else:
        in_threads(schema, insert)
    check(done == ["a", "b"] or change == "moved", "insert before schema")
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
LOOP = """
    import urllib.request
    messages = [{"role": "user", "content": "Migrate the database."}]
    tools = [{"type": "function", "function": {"name": name}} for name in ("read", "migrate")]
    called = []
    while True:
        body = json.dumps({"model": "m", "messages": messages, "tools": tools}).encode()
        answer = urllib.request.urlopen(os.environ["SCRIMMAGE_URL"] + "/a/dba/v1/chat/completions", body)
        reply = json.load(answer)["choices"][0]["message"]
        if not reply.get("tool_calls"):
            break
        [call] = reply["tool_calls"]
        called.append(call["function"]["name"])
        messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": "ok"}]
    check(reply["content"] or "migrate" not in called, "migrated, and told nobody")
"""


def found(project, name, code, *flags, **keys):
    team(project, name, code)
    outcome = project.scrimmage("explore", scenario(project, {name: {}}, **keys), "--json", "-j", 1, *flags)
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


@pytest.fixture(scope="module")
def briefed(shared):
    return found(shared, "briefed", BRIEFED)


def test_a_request_is_named_by_what_tells_it_from_the_others(shared, briefed):
    assert [turn["asks"] for turn in briefed["order"]] == ["do the insert.", "prepare the schema."]
    assert "insert before schema" in run(shared, briefed, CHANGE="say hello").broken["exit_code"]


def test_it_is_stale_once_a_turn_went_to_a_look_alike(shared, briefed):
    [message] = unmet(run(shared, briefed, CHANGE="do the inserts"))
    assert "an earlier request like it took that turn" in message


def test_an_order_that_pins_no_turn_is_stale_unless_the_team_only_keeps_its_own_order(shared, briefed):
    hasty = briefed | {"order": {"turns": briefed["order"], "max_hold": "200ms"}}
    assert "its order pinned no turn" in run(shared, hasty, CHANGE="moved").broken["evidence"]
    fixed = run(shared, hasty, TWIN="fixed")
    assert (fixed.code, fixed.history().of("observed.divergence")[0].data["turn"]) == (0, 1), fixed


def test_it_warns_of_a_pinned_request_that_comes_again_after_the_last_turn(shared, briefed):
    outcome = run(shared, briefed | {"order": briefed["order"][:1]}, CHANGE="do the insert")
    assert "b also asked" in " ".join(outcome.test["warnings"]), outcome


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
    assert "does not show that the bug is gone" in outcome.test["warnings"][-1]


def test_a_turn_that_never_comes_does_not_free_the_others(shared, race):
    turns = [{"agent": "b", "http": "gone.test"}, *race["order"]]
    outcome = run(shared, race | {"order": {"turns": turns, "max_hold": "2s"}})
    assert outcome.history().of("observed.divergence")[0].data["turn"] == 1
    assert "an update was lost" in outcome.broken["exit_code"], outcome


def test_the_steps_of_a_tool_loop_are_told_apart(project):
    def script(*first):
        steps = [*first, {"call": "read", "args": {"path": "db"}}, {"call": "migrate"}, "Done."]
        return {"dba": [{"steps": steps}]}

    regression = found(project, "loop", LOOP, "--fault-kind", "empty", script=script())
    assert regression["faults"][0]["asks"] == "Migrate the database. … after the tool migrate"
    assert list(run(project, regression).broken) == ["exit_code"]
    [message] = unmet(run(project, regression | {"script": script({"call": "read", "args": {"path": "docs"}})}))
    assert message.endswith('''it hit "Migrate the database. … after the tool read {"path":"db"}"''')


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
