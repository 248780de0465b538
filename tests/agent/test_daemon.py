"""The actions, and `scrimmage agent` as a chat and as a daemon."""

import json
import socket
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from scrimmage.agent.actions import dispatch
from scrimmage.agent.daemon import ask
from tests.support.chat_server import Raw, calls


@pytest.fixture
def act(make):
    agent = make()

    def act(action, **fields):
        response = json.loads(json.dumps(dispatch(agent, {"action": action, **fields})))
        assert response["ok"], response
        return response["result"]

    return act


def test_a_conversation_through_actions(act, model):
    model.replies = ["hello"]
    assert act("ping") is None
    assert act("send", message="hi")["text"] == "hello"
    assert act("history") == [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}]
    assert act("stats") == {"messages": 2, "usage": {"input_tokens": 10, "output_tokens": 5}}
    assert act("export")["messages"] == act("history")
    act("clear")
    assert act("history") == []


def test_tools_are_added_and_mocked(act, model):
    model.replies = [calls(("weather", {"city": "Oslo"})), "?", calls(("weather", {"city": "Oslo"})), "cold"]
    act("tool_add", name="weather", description="The weather.")
    assert act("tool_list") == [{"name": "weather", "description": "The weather.", "approval": False}]
    assert act("send", message="Oslo?")["tool_calls"][0]["is_error"]
    act("tool_mock", name="weather", result={"celsius": -3})
    [call] = act("send", message="Oslo?")["tool_calls"]
    assert (call["args"], call["result"]) == ({"city": "Oslo"}, {"celsius": -3})


def test_calls_are_approved_and_denied(act, model):
    model.replies = [calls(("pay", {"usd": 1}), ("pay", {"usd": 1000}))]
    act("tool_add", name="pay", approval=True, result="paid")
    assert act("send", message="pay")["pending"] == act("pending")
    small, large = act("pending")
    assert act("approve", id=small["id"])["result"] == "paid"
    act("deny", id=large["id"], reason="too much")
    assert (act("pending"), act("send")["text"]) == ([], "ok")
    assert model.seen[-2:] == [("tool", "paid"), ("tool", "This call was denied, and did not run. too much")]


@pytest.mark.parametrize(
    ("request_", "error"),
    [
        ({"action": "fly"}, "no action is called fly; there are ping, send"),
        ({"action": "send", "mesage": "hi"}, "send takes: [message]"),
        ({"action": "approve"}, "approve takes: id"),
        ({"action": "tool_add", "name": "x", "aproval": True}, "unknown field `aproval`"),
        ({"action": "tool_mock", "name": "x", "result": 1}, "no tool is called x"),
        (["ping"], "a request is a JSON object"),
    ],
)
def test_a_bad_request_gets_an_error(make, request_, error):
    response = dispatch(make(), request_)
    assert not response["ok"] and error in response["error"]


def test_a_chat_asks_before_a_tool_runs_and_keeps_its_state(project, model):
    write = {"path": "a.txt", "content": "A"}
    model.replies = [calls(("write_file", write | {"path": "no.txt"})), calls(("write_file", write)), "wrote \x1b[2J"]
    options = ["--model", "m", "--base-url", model.url, "--state", "chat.json"]
    chat = project.start("agent", *options, "--workspace", ".", "--ask", "write_file", stdin=subprocess.PIPE)
    done = project.finish(chat, "\ufeffwrite it\r\n\n/deny 1 wrong name\n/approve 2\n")
    assert done.code == 0, done
    assert "/approve 1 or /deny 1" in done.stderr and done.stdout.endswith("wrote \\x1b[2J\n")
    assert sorted(file.name for file in project.path.iterdir()) == ["a.txt", "chat.json"]

    model.replies = [Raw(400, "no")]
    again = project.scrimmage("agent", *options, "and now?")
    assert (again.code, again.stderr, model.seen[0]) == (1, "the model answered 400: no\n", ("user", "write it"))


def test_a_chat_drops_no_part_of_a_send(project, model):
    chat = project.start("agent", "--model", "m", "--base-url", model.url, stdin=subprocess.PIPE)
    done = project.finish(chat, '/send {braces} are text\n/send {"mesage": "hi"}\n')
    assert (done.code, model.seen) == (1, [("user", "{braces} are text")])
    assert "send takes: [message]" in done.stderr


def test_a_daemon_serves_many_clients_until_it_is_shut_down(project, model):
    path = project.tmp / "agent.sock"
    with socket.socket(socket.AF_UNIX) as killed_daemon:
        killed_daemon.bind(str(path))
    options = ["--model", "m", "--base-url", model.url, "--serve", path]
    daemon = project.start("agent", *options)
    assert daemon.stdout.readline() == f"listening at {path}\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert project.scrimmage("agent", *options).stderr == f"{path} is in use\n"

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda number: ask(path, {"action": "send", "message": str(number)}), range(10)))
    history = ask(path, {"action": "history"})["result"]
    assert [message["role"] for message in history] == ["user", "assistant"] * 10
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(path))
        client.sendall(b"\xff not json\n")
        assert json.loads(client.makefile().readline())["ok"] is False

    client = project.start("agent", "--connect", path, stdin=subprocess.PIPE)
    assert project.finish(client, "hi\n/shutdown\n").stdout == "ok\nok\n"
    assert (project.finish(daemon).code, path.exists()) == (0, False)
    gone = project.scrimmage("agent", "--connect", path, "hi")
    assert (gone.code, gone.stderr) == (2, f"no agent is served at {path}: No such file or directory\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--state", "notes.txt", "hi"], "notes.txt cannot be restored"),
        (["--serve", "notes.txt"], "notes.txt is in use"),
        (["--ask", "shell", "hi"], "--ask names shell, but the agent's tools are: none"),
    ],
)
def test_bad_options_harm_no_file(project, model, options, message):
    notes = project.write("notes.txt", "mine")
    done = project.scrimmage("agent", "--model", "m", "--base-url", model.url, *options)
    assert (done.code, notes.read_text()) == (2, "mine")
    assert message in done.stderr
