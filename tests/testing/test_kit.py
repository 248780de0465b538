"""`scrimmage.testing`, and the pytest plugin in a pytest of its own."""

import json
import subprocess
import sys
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from scrimmage.spec import SpecError
from scrimmage.testing import (
    FailingBackend,
    FunctionBackend,
    LocalBoard,
    NoopBackend,
    Refused,
    ScriptedGateway,
    reply_sequence,
    text_reply,
    tool_call_reply,
    wait_for,
)


def post(url, body, **headers):
    with build_opener(ProxyHandler({})).open(Request(url, json.dumps(body).encode(), headers)) as response:
        return json.load(response)


def chat(gateway, messages, agent=None):
    reply = post(gateway.env(agent)["OPENAI_BASE_URL"] + "/chat/completions", {"model": "m", "messages": messages})
    messages.append(reply["choices"][0]["message"])
    return messages[-1]


def user(text):
    return {"role": "user", "content": text}


def test_replies_in_one_conversation_and_in_separate_ones():
    with ScriptedGateway(reply_sequence("one", tool_call_reply("add", {"a": 1}, then="two"), "last")) as gateway:
        messages = [user("hi")]
        assert chat(gateway, messages)["content"] == "one"
        messages.append(user("go on"))
        [call] = chat(gateway, messages)["tool_calls"]
        assert (call["function"]["name"], json.loads(call["function"]["arguments"])) == ("add", {"a": 1})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": "1"})
        assert chat(gateway, messages)["content"] == "two"
        assert [chat(gateway, [user("anew")])["content"] for _ in range(2)] == ["last", "last"]

        gateway.script({"ann": text_reply("for ann", output_tokens=77), "*": "for others"})
        assert [chat(gateway, [user("hi")], who)["content"] for who in ("ann", "bob")] == ["for ann", "for others"]
        assert gateway.history.latest("model.replied", agent="ann").data["usage"]["output_tokens"] == 77
        with pytest.raises(SpecError, match="did you mean steps"):
            gateway.script([{"stepz": ["x"]}])


def test_the_board_is_called_directly_and_over_http():
    with LocalBoard() as board:
        token = board.add("ann", role="builder")
        board.add("bob", role="builder")
        board.call("main", "create_task", task_id="t")
        post(f"{board.url}/tools/claim_task", {"task_id": "t"}, Authorization=f"Bearer {token}")
        with pytest.raises(Refused):
            board.call("bob", "claim_task", task_id="t")
        assert [event.agent for event in board.history.of("task.started", "action.refused")] == ["ann", "bob"]


def test_backends_take_turns():
    with LocalBoard() as board:
        idle, shaky = NoopBackend(), FailingBackend(2)
        board.add("idle", backend=idle)
        board.add("shaky", backend=shaky)
        board.add(
            "relay", backend=FunctionBackend(lambda _: board.call("relay", "send_message", text="psst", to="shaky"))
        )
        board.call("main", "send_message", text="go", to="relay")
        board.run(timeout=300)
        assert (idle.prompts, ["psst" in prompt for prompt in shaky.prompts]) == ([], [True] * 3)


def test_what_a_backends_function_raises_reaches_the_test():
    with LocalBoard() as board, pytest.raises(ZeroDivisionError):
        board.add("ann", backend=FunctionBackend(lambda _: 1 / 0))
        board.call("main", "send_message", text="go", to="ann")
        board.run(timeout=300)


def test_wait_for():
    answers = iter([0, None, "there"])
    assert wait_for(lambda: next(answers), timeout=300, interval=0) == "there"
    inbox = []
    with pytest.raises(TimeoutError, match=r"waited 0 s for `.*lambda: inbox.*`; it last returned \[\]"):
        wait_for(lambda: inbox, timeout=0)

    def filled():
        assert inbox, "nothing came"

    with pytest.raises(TimeoutError, match="for filled; it last failed: nothing came"):
        wait_for(filled, timeout=0)


def pytest_in(project, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "scrimmage.testing.plugin", "-rA", *arguments]
    env = project.env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"}
    return subprocess.run(command, cwd=project.path, env=env, capture_output=True, text=True)


def test_pytest_collects_scenarios_and_offers_the_fixtures(project):
    project.write(
        "team.yaml",
        """
        run: echo hello
        expected: {stdout: hello}
        cases: {sound: {}, wrong: {run: echo bye}, postponed: {skip: not today}}
        """,
    )
    project.write("later.yaml", "run: 'true'\nexpected: {}\ndependencies: [team-sound]".encode("utf-16"))
    project.write("alerts.yaml", "rules: [{alert: down}]\ngroups: []")
    project.write("table.yaml", "cases: [{input: 1, expected: 2}]")
    project.write(
        "test_own.py",
        """
        import os

        def test_fixtures(scrimmage_gateway, scrimmage_board):
            assert os.environ["ANTHROPIC_BASE_URL"] == scrimmage_gateway.url
            assert scrimmage_board.call("main", "list_tasks")["tasks"] == []
        """,
    )
    done = pytest_in(project)
    assert "1 failed, 3 passed, 1 skipped" in done.stdout, done.stdout
    assert "FAILED team.yaml::wrong" in done.stdout and "stdout does not contain 'hello'" in done.stdout
    assert "rerun:   scrimmage run team.yaml --id team-wrong" in done.stdout
    assert list(project.tmp.glob("scrimmage-*")) == []


def test_a_mistake_in_a_scenario_is_a_collection_error(project):
    project.write("team.yaml", "run: echo\nrules: [no_leeks]")
    done = pytest_in(project)
    assert done.returncode == 2 and "did you mean no_leaks?" in done.stdout and "Traceback" not in done.stdout


def test_other_peoples_tests_load_next_to_nothing_of_ours(project):
    project.write("compose.yaml", "services: {}")
    project.write(
        "test_own.py",
        """
        import sys

        def test_modules():
            ours = sorted(name for name in sys.modules if name.startswith(("scrimmage", "msgspec", "yaml")))
            assert ours == ["scrimmage", "scrimmage.testing", "scrimmage.testing.plugin"]
        """,
    )
    done = pytest_in(project)
    assert done.returncode == 0, done.stdout
