"""A story is told of one run and shown on another."""

from scrimmage.history import Event, History
from scrimmage.search.failures.counterparts import counterparts


def history_with(*asks):
    """Each ask is an agent and its text. A fault comes last."""
    events = []
    for agent, text in asks:
        seq = len(events) + 1
        events.append(Event(seq, 0, "model.requested", "gateway", agent, None, {"text": text}))
        events.append(Event(seq + 1, 0, "model.replied", "gateway", agent, None, {"request": seq}))
    return History([*events, Event(len(events) + 1, 0, "fault.injected", "chaos", "a", None, {"do": "kill"})])


def test_a_call_is_found_by_what_it_asks_and_else_by_its_number():
    ours = history_with(("a", "tea"), ("a", "milk"), ("b", "at 9:00"), ("c", "only here"))
    theirs = history_with(("b", "at 9:01"), ("a", "milk"), ("a", "tea"))
    assert counterparts(ours, theirs) == {1: 5, 2: 6, 3: 3, 4: 4, 5: 1, 6: 2, 9: 7}
