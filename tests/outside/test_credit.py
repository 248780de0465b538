"""A call is credited to the tool call that caused it, and to none where that cannot be told."""

import pytest

from tests.support.outside import broken, run_cases

TEAM = """
    import json, os, urllib.parse, urllib.request

    def ask(role, messages):
        tools = [{"type": "function", "function": {"name": "search", "parameters": {"type": "object"}}}]
        request = {"model": "m", "messages": [{"role": "system", "content": role}, *messages], "tools": tools}
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        return json.load(urllib.request.urlopen(url, json.dumps(request).encode()))["choices"][0]["message"]

    def get(path):
        urllib.request.urlopen(f"https://api.test/{path}")

    task = {"role": "user", "content": "go"}
    get("start-up")
    replies = {role: ask(role, [task]) for role in ("ann", "bob")}
    for path in ("?q=cat", "?q=big+cats", "?q=eel", "health"):
        get(path)
    [call] = replies["bob"]["tool_calls"]
    ask("bob", [task, replies["bob"], {"role": "tool", "tool_call_id": call["id"], "content": "ok"}])
    get("later")
"""


def search(query):
    return {"call": "search", "args": {"q": query}}


@pytest.fixture(scope="module")
def ran(shared):
    shared.write("team.py", TEAM)
    cases = {
        "one process": {
            "run": ["python", "-S", "${SCENARIO_DIR}/team.py"],
            "agents": {"ann": {"match": "ann"}, "bob": {"match": "bob"}},
            "script": {
                "ann": [{"steps": [{"calls": [search("cat"), search("big cats")]}]}],
                "bob": [{"steps": [{"calls": [search("eel")]}, "done"]}],
            },
        },
        "roster": {
            "agents": {"builder": {"backend": "builtin"}},
            "tasks": {"a": {}},
            "script": {
                "builder": [
                    {
                        "steps": [
                            {"call": "claim_task", "args": {"task_id": "a"}},
                            {"call": "shell", "args": {"command": "curl -s https://api.test/"}},
                            {"call": "submit_task", "args": {"task_id": "a", "summary": "done"}},
                            "done",
                        ]
                    }
                ]
            },
            "expected": None,
            "rules": ["tasks_completed"],
        },
    }
    return run_cases(shared, cases, shared={"outside": {"api.test": {}}}, network=False)


def credits(history):
    return [
        (call.agent, call.get("cause") and history.at(call.get("cause")).get("args"), len(call.get("candidates") or []))
        for call in history.of("http.requested")
    ]


def test_the_arguments_tell_open_calls_apart_and_doubt_is_said(ran):
    assert broken(ran, "one process") == []
    start_up, cat, big_cats, eel, health, later = credits(ran.history("one process"))
    assert start_up == (None, None, 0)
    assert [cat, big_cats, eel] == [("ann", {"q": "cat"}, 0), ("ann", {"q": "big cats"}, 0), ("bob", {"q": "eel"}, 0)]
    assert health == (None, None, 3)
    assert later == ("ann", None, 2)


def test_a_shell_command_of_an_agent_on_a_roster_is_credited_to_it(ran):
    assert broken(ran, "roster") == []
    assert credits(ran.history("roster")) == [("builder", {"command": "curl -s https://api.test/"}, 0)]
