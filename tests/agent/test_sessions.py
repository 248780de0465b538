"""Several conversations behind one command or one socket."""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from scrimmage.agent import Agent, Tool
from scrimmage.agent.actions import ACTIONS
from scrimmage.agent.chat import chat
from scrimmage.agent.daemon import ask
from scrimmage.agent.local import Blueprint
from scrimmage.agent.sessions import Sessions
from tests.support import PATIENCE
from tests.support.chat_server import calls


@pytest.fixture
def start(model):
    """Returns a function that performs an action, and gives its result or else its error."""

    def start(file=None):
        sessions = Sessions(Blueprint(model="m", base_url=model.url, system="S"), file)

        def act(action, **fields):
            response = sessions.answer({"action": action, **fields})
            return response["result"] if response["ok"] else response["error"]

        return act

    return start


def said(history):
    return [message["content"] for message in history]


def test_each_has_its_own_conversation_tools_and_options(start, model):
    act = start()
    act("session_add", name="b", system="B", model="other")
    act("tool_add", name="pay", session="b")
    act("send", message="one")
    act("send", message="two", session="b")
    assert (model.seen, model.requests[-1]["model"]) == ([("system", "B"), ("user", "two")], "other")
    assert (len(act("tool_list", session="b")), act("tool_list")) == (1, [])
    assert act("session_list")[1] == {"name": "b", "busy": False, "system": "B", "model": "other"}
    act("clear", session="b")
    assert act("history", session="b") == []
    assert said(act("history")) == said(act("history", session="default")) == ["one", "ok"]
    act("session_remove", name="b")
    assert act("history", session="b") == 'no session is called "b"; there are default'


@pytest.mark.parametrize("where", [{"session": "nope"}, {"session": ""}, {"session": ["x"]}, {"sessionId": "nope"}])
def test_an_unknown_one_is_an_error_for_every_action(start, where):
    act = start()
    act("send", message="one")
    for action in ACTIONS:
        assert "no session" in act(action, **where)
    assert said(act("history")) == ["one", "ok"]


@pytest.mark.parametrize(
    "where", [{"name": "nope"}, {"conversation_id": 2}, {"id": "b"}, {"params": {"session": "nope"}}]
)
@pytest.mark.parametrize(("action", "fields"), [("clear", {}), ("send", {"message": "two"}), ("shutdown", {})])
def test_one_under_a_field_that_the_action_does_not_read_is_an_error(start, action, fields, where):
    act = start()
    act("session_add", name="b")
    act("send", message="one")
    assert 'the field for that is "session"' in act(action, **fields, **where)
    assert said(act("history", id="request-7")) == ["one", "ok"]


def test_the_word_after_an_action_with_no_fields_is_a_session(model):
    sessions = Sessions(Blueprint(model="m", base_url=model.url))
    [(_, response)] = chat(["/history nope"], sessions.answer)
    assert 'no session is called "nope"' in response["error"]


@pytest.mark.parametrize(
    ("action", "fields", "error"),
    [
        ("session_add", {"name": "default"}, "there is already a session called default"),
        ("session_add", {"name": " "}, "session_add takes: name"),
        ("session_add", {"name": "b", "sytem": "B"}, "unknown field `sytem`"),
        ("session_add", {"name": "b", "backend": "clod"}, "no backend is called 'clod'"),
        ("session_remove", {"name": "b"}, 'no session is called "b"'),
        ("session_remove", {"name": "default"}, "cannot be removed"),
    ],
)
def test_a_bad_request_changes_none(start, action, fields, error):
    act = start()
    assert error in act(action, **fields)
    assert act("session_list") == [{"name": "default", "busy": False}]


def test_one_in_mid_turn_holds_up_no_other_and_is_saved_as_it_was(start, model, monkeypatch, tmp_path):
    working, release = threading.Event(), threading.Event()
    slow = Tool("slow", lambda args: (working.set(), release.wait(PATIENCE)))
    monkeypatch.setattr(Blueprint, "_tools", lambda self: [slow])
    model.replies = [calls(("slow", {}))]
    act = start(tmp_path / "state.json")
    act("session_add", name="b")
    with ThreadPoolExecutor() as pool:
        busy = pool.submit(act, "send", message="one")
        assert working.wait(PATIENCE)
        answered = act("send", message="two", session="b"), act("ping"), act("session_list")
        meanwhile = start(tmp_path / "state.json")("history")
        release.set()
    assert (answered[0]["text"], [session["busy"] for session in answered[2]]) == ("ok", [True, False])
    assert (meanwhile, busy.result()["text"]) == ([], "ok")


def test_all_are_kept_in_the_file_which_is_still_the_default_ones_export(start, model, tmp_path):
    file = tmp_path / "state.json"
    act = start(file)
    act("send", message="one")
    assert json.loads(file.read_text()) == act("export")
    act("session_add", name="b", system="B")
    act("send", message="two", session="b")
    start(file)("send", message="three", session="b")
    assert model.seen == [("system", "B"), ("user", "two"), ("assistant", "ok"), ("user", "three")]
    agent = Agent(backend=lambda message, system: "")
    agent.restore(json.loads(file.read_text()))
    assert said(agent.history) == ["one", "ok"]


def test_through_the_daemon_and_its_client(project, model):
    path = project.tmp / "agent.sock"
    daemon = project.start("agent", "--model", "m", "--base-url", model.url, "--serve", path)
    daemon.stdout.readline()
    ask(path, {"action": "send", "message": "one"})
    for action in ("clear", "shutdown"):
        assert not ask(path, {"action": action, "session": "nope"})["ok"]
    unknown = project.scrimmage("agent", "--connect", path, "--session", "b", "hi")
    assert (unknown.code, unknown.stderr) == (2, 'no session is called "b"; there are default\n')

    ask(path, {"action": "session_add", "name": "b"})
    model.replies = [calls(("pay", {})), "paid"]
    client = project.start("agent", "--connect", path, "--session", "b", stdin=subprocess.PIPE)
    lines = '/tool_add {"name": "pay", "approval": true, "result": 1}\npay\n/approve 1\n/session_add c\n/clear nope\n'
    done = project.finish(client, lines)
    assert done.stdout.endswith("paid\nok\n") and done.stderr.endswith('"nope"; there are default, b, c\n'), done
    assert said(ask(path, {"action": "history"})["result"]) == ["one", "ok"]
    assert len(ask(path, {"action": "history", "session": "b"})["result"]) == 4
    ask(path, {"action": "shutdown"})
    assert project.finish(daemon).code == 0
