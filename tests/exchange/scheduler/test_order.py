"""Pinned orders, and `replay`."""

import json
import shutil

import pytest

from tests.support.gateway import provider
from tests.support.races import replies, scenario, team

TEAMS = {
    "pair": "ask('lead', 'plan'), in_processes(lambda: think('a', 2), lambda: think('b', 2))",
    "topics": "in_threads(*(lambda t=t: print(t * bool(ask('a', f'about {t}')), end='') for t in 'xyz'))",
    "impatient": """
        address, raw = request("a", "1")
        with socket.create_connection(address) as connection:
            connection.sendall(raw)
            connection.settimeout(0.1)
            try:
                connection.recv(1)
            except TimeoutError:
                print("gave up")
        ask("a", "1")
    """,
}


@pytest.fixture(scope="module")
def ran(shared):
    for name, code in TEAMS.items():
        team(shared, name, code)
    cases = {
        "pinned": {"team": "pair", "order": ["b", "b", "a"]},
        "impossible": {"team": "pair", "order": {"turns": ["b", "b", "b", "a"], "max_hold": "500ms"}},
        "topics": {"order": [{"agent": "a", "when": f"about {topic}"} for topic in "zxy"]},
        "impatient": {"order": [{"agent": "a", "wait": "100s"}, "a"]},
        "free": {"team": "pair", "faults": [{"do": "delay", "for": "1ms", "chance": 0.7}]},
    }
    outcome = shared.run(scenario(shared, cases))
    assert outcome.code == 0, outcome
    return outcome


def test_an_order_is_followed_and_whoever_it_does_not_name_goes_freely(ran):
    assert replies(ran.history("pinned")) == ["lead", "b", "b", "a", "a"]
    assert ran.tests["pinned"]["warnings"] == []


def test_one_agents_requests_are_told_apart_by_their_text(ran):
    assert ran.history("topics").output() == "zxy"


def test_an_order_that_cannot_be_followed_is_given_up_with_a_warning(ran):
    [divergence] = ran.history("impossible").of("observed.divergence")
    assert divergence.data["turn"] == 3
    assert "a reply to b was due and did not come" in ran.tests["impossible"]["warnings"][0]


def test_a_client_that_hangs_up_on_a_held_reply_is_recorded_and_not_blamed(ran):
    history = ran.history("impatient")
    assert (history.output(), replies(history)) == ("gave up\n", ["a"])
    assert history.latest("model.failed").data["hung_up"]


def test_a_free_run_replays_in_its_order_and_with_its_faults(shared, ran):
    def faults(history):
        return sorted((event.agent, event.data["call"]) for event in history.of("fault.injected"))

    again = shared.scrimmage("replay", ran.dir("free"), "--json")
    assert (again.code, again.test["warnings"]) == (0, []), again
    assert replies(again.history()) == replies(ran.history("free"))
    assert faults(again.history()) == faults(ran.history("free")) != []


def test_a_replay_that_diverges_says_where(shared, ran):
    team(shared, "changed/pair", "ask('lead', 'plan'), think('b', 1), check(False, 'gone')")
    again = shared.scrimmage("replay", ran.dir("pinned"), "--scenario-dir", "changed", "--json")
    order, event, verdict = again.test["warnings"]
    assert order == "the run diverged from its order at turn 3: a reply to b was due, but the run ended"
    assert "it lacks the stored run's event #" in event
    assert verdict == "the stored run passed, but the replay broke exit_code"
    assert [event.data["turn"] for event in again.history().of("observed.divergence")] == [3]


def test_a_live_run_replays_without_its_provider(project):
    reply = {"choices": [{"message": {"role": "assistant", "content": "live"}, "finish_reason": "stop"}]}
    team(project, "live", "print('live' in exchange('a', '1'))")
    with provider(lambda _: (200, {"content-type": "application/json"}, json.dumps(reply).encode())) as upstream:
        file = scenario(project, {"live": {}}, script={}, models={"mode": "live", "openai": upstream.url})
        first = project.run(file, env={"OPENAI_API_KEY": "a-made-up-key"})
        again = project.scrimmage("replay", first.dir(), "--json")
    assert (again.code, again.test["mode"], again.history().output(), len(upstream.seen)) == (0, "replay", "True\n", 1)


def test_what_cannot_be_replayed_is_refused_with_the_reason(shared, ran):
    copy = shutil.copytree(ran.dir("pinned"), shared.path / "copy")
    moved = shared.scrimmage("replay", copy, "--scenario-dir", "nowhere")
    (copy / "scenario.json").unlink()
    bare = shared.scrimmage("replay", copy)
    assert (moved.code, "nowhere does not exist" in moved.stderr) == (2, True), moved
    assert (bare.code, "has no scenario.json" in bare.stderr) == (2, True), bare
