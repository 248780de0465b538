import pytest

from scrimmage.history import Event
from scrimmage.report.sentences import describe


@pytest.mark.parametrize(
    ("type", "data", "said"),
    [
        ("tool.called", {"tool": "read", "args": {"path": "a b"}}, 'read(path="a b")'),
        ("tool.called", {"tool": "read", "args": "a"}, "tool=read args=a"),
        ("tool.called", {"name": "read", "agent": "ann"}, "name=read"),
        ("message.sent", {"to": ["a", "b"], "text": "hi"}, 'to a, b: "hi"'),
        ("state.changed", {"from": "plan", "to": "build", "why": "ready"}, "plan → build why=ready"),
        ("user.typed", {"text": "y", "prompt": "Approve?"}, '"y" at "Approve?"'),
        ("user.cancelled", {"request": "chat"}, "hung up on chat"),
        ("step.started", {"step": "steps 3", "do": "type", "request": "Tidy up"}, 'steps 3 (type) "Tidy up"'),
        ("step.finished", {"step": "setup 1", "do": "run", "ok": False, "reply": "no"}, 'setup 1 (run) failed "no"'),
        ("user.left", {"room": "lobby"}, "room=lobby"),
        ("lunch", {"at": 12}, "at=12"),
    ],
)
def test_an_event_with_a_teams_own_fields_is_listed_as_it_is(type, data, said):
    assert describe(Event(1, 0, type, "file", data=data)) == said
