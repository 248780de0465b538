"""Which faults are due, and the two rules about faults."""

import pytest
from msgspec.structs import replace

from scrimmage.checks.rules.backoff import backs_off
from scrimmage.checks.rules.faults_fired import faults_fired
from scrimmage.exchange.choices import Choices
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.plan import Plan
from scrimmage.history import Event, History
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.spec import SpecError, dump, read
from tests.support import history_of
from tests.support.exchange import Asking


def hits(fault, agents="a", calls=5, seed=1, event_at=None):
    plan, found = Plan([read(Fault, fault)], Choices(seed)), []
    for call in range(1, calls + 1):
        if call == event_at:
            assert not list(plan.at_event(Event(1, 0, "task.started")))
        for agent in agents:
            for place in plan.at_exchange(Asking(agent=agent, number=call, words=[f"text {call}"])):
                plan.spend(place)
                found.append(f"{agent}{call}")
    return found


@pytest.mark.parametrize(
    ("aim", "expected"),
    [
        ({"agent": "b", "call": 2}, "b2"),
        ({"call": 2}, "a2 b2"),
        ({"agent": "*", "call": 2, "times": 2}, "a2 b2 a3 b3"),
        ({"agent": "a"}, "a1 a2 a3 a4 a5"),
        ({"agent": "a", "times": 2}, "a1 a2"),
        ({"agent": "a", "when": "text 4"}, "a4"),
        ({"agent": "b", "after": "task.started"}, "b3"),
        ({"after": "task.started", "times": 3}, "a3 b3 a4"),
        ({"after": "task.completed"}, ""),
        ({"do": "kill", "agent": "a"}, "a1"),
    ],
)
def test_aim(aim, expected):
    assert hits({"do": "http"} | aim, "ab", event_at=3) == expected.split()


def test_chance_follows_the_seed_and_not_the_order_of_asking():
    fault = {"do": "http", "chance": 0.3}
    drawn = hits(fault, "ab", 200)
    assert 90 < len(drawn) < 150
    assert sorted(hits(fault, "ba", 200)) == sorted(drawn) != sorted(hits(fault, "ab", 200, seed=2))


def test_an_event_sets_off_a_process_fault_once_and_never_its_own():
    plan = Plan([read(Fault, {"do": "kill", "after": "*"})], Choices())
    assert not list(plan.at_event(Event(1, 0, "fault.injected", data={"fault": 0})))
    assert list(plan.at_event(Event(2, 0, "task.started"))) == [0]
    plan.spend(0)
    assert not list(plan.at_event(Event(3, 0, "task.started")))


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ({"do": "kil"}, "did you mean kill?"),
        ({"do": "delay", "status": 429}, "status means nothing to delay"),
        ({"do": "http", "status": 42}, "42 is not a final HTTP status"),
        ({"do": "http", "call": 0}, "counting starts at 1"),
        ({"do": "http", "chance": 20}, "a chance is above 0 and at most 1"),
        ({"do": "kill"}, "nothing says when to kill"),
        ({"do": "restart", "call": 1}, "restart needs a service"),
        ({"do": "corrupt_file", "call": 1}, "corrupt_file needs a file"),
        ({"do": "corrupt_file", "call": 1, "path": "../x"}, "not a file in the workspace"),
        ({"do": "corrupt_file", "call": 1, "path": "/x"}, "not a file in the workspace"),
        ({"do": "corrupt_file", "call": 1, "path": "a**b"}, "** stands only for whole folders"),
    ],
)
def test_a_fault_that_makes_no_sense_is_refused(fault, error):
    with pytest.raises(SpecError) as raised:
        read(Fault, fault)
    assert error in str(raised.value)


def fired(fault, *events, **info):
    started = ("run.started", None, None, {"faults": dump([read(Fault, fault)])} | info)
    history = history_of(started, ("model.requested", "a"), *events)
    return faults_fired(History(replace(event, source="gateway") for event in history))


def test_faults_fired_says_why_not():
    assert fired({"do": "http", "call": 1}, ("fault.injected", "a", None, {"fault": 0})).outcome == "pass"
    assert "a sent only 1 request" in fired({"do": "http", "agent": "a", "call": 2}).message
    assert "there was no task.started" in fired({"do": "kill", "after": "task.started"}).message
    assert fired({"do": "http", "call": 2}, exploring=True) is None


def test_bad_luck_is_a_warning_but_no_opportunity_is_a_failure():
    unlucky = fired({"do": "http", "chance": 0.1})
    assert (unlucky.outcome, "never fired" in unlucky.message) == ("pass", True)
    assert fired({"do": "http", "agent": "b", "chance": 0.1}).outcome == "fail"


@pytest.mark.parametrize(
    ("refusal", "after", "retry", "outcome"),
    [
        ({"status": 429, "retry_after": 2}, 0.5, {}, "fail"),
        ({"status": 429, "retry_after": 2}, 2.0, {}, "pass"),
        ({"status": 429, "retry_after": 2}, 0.5, {"messages": "other work"}, "pass"),
        ({"status": 429, "retry_after": 2}, 0.5, {"model": "fallback"}, "pass"),
        ({"status": 429, "retry_after": 2, "hung_up": True}, 0.5, {}, "pass"),
        ({"status": 500}, 0, {}, "pass"),
        ({"status": 401}, 60, {}, "fail"),
        ({"status": 400}, 0, {"messages": "shortened"}, "pass"),
    ],
)
def test_backs_off(refusal, after, retry, outcome):
    first = Event(1, 0, "model.requested", agent="a", data={"model": "m", "messages": "x"})
    failed = Event(2, 1, "model.failed", agent="a", data=refusal | {"request": 1})
    again = replace(first, seq=3, t=1 + after, data=first.data | retry)
    assert backs_off(History([first, failed, again])).outcome == outcome


def test_backs_off_does_not_blame_an_agent_for_a_turn_that_scrimmage_tries_again():
    asked, refused = ("model.requested", "a"), ("model.failed", "a", None, {"request": 1, "status": 401})
    assert backs_off(history_of(asked, refused, ("turn.started", "a"), asked)).outcome == "pass"
    assert backs_off(history_of(asked, refused, ("turn.started", "b"), asked)).outcome == "fail"


@pytest.mark.parametrize("kind", Fault.variants())
def test_every_kind_of_fault_tells_of_itself_in_words_of_its_own(kind):
    fault = Fault.variants()[kind](kind)
    assert fault.story != Fault.story
    assert "ann" in fault.tell("ann", FaultInjected(kind, 0, ["ann"], call=2))
