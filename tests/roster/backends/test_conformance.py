"""What every backend must do. The programs are real, and only the model is scripted."""

import json
import os

import pytest

from tests.support import EXAMPLES, Project
from tests.support.coding_agents import CODING_AGENTS, MODELS, pinned

AWKWARD = """--help "quoted" $(touch spliced) `touch spliced` 100% é 日本"""
CONTENT = 'it\'s "two"\nlines, $HOME and no end'


def scenario(backend):
    agent = {"role": "builder", "backend": backend, "model": MODELS.get(backend, "any"), "prompt": "Your word is plum."}
    if backend == "command":
        agent["run"] = ["python", str(EXAMPLES / "coding-agents/my_agent.py")]
    steps = [
        {"call": "claim_task", "args": {"task_id": "a"}},
        {"call": "write_file", "args": {"path": "new/file.txt", "content": CONTENT}},
        {"call": "shell", "args": {"command": 'echo "$HOME" > home.txt; echo "said $GREETING"'}},
        {"call": "submit_task", "args": {"task_id": "a", "summary": "written"}},
        "The first turn is over.",
    ]
    second = [{"call": tool, "args": {"task_id": "b"}} for tool in ("claim_task", "submit_task")] + ["Done."]
    broken = {"settings": {"colour": "red"}} if backend == "builtin" else {"args": ["--no-such-option"]}
    return {
        "timeout": "8m",
        "agents": {"ann": agent | {"env": {"GREETING": "hello"}}},
        "tasks": {"a": {"description": AWKWARD}},
        "rules": ["tasks_completed"],
        "cases": {
            "works": {
                "tasks": {"b": {"needs": ["a"]}},
                "script": {
                    "ann": [{"when": "Build task a", "steps": steps}, {"when": "Build task b", "steps": second}]
                },
                "terminals": True,
            },
            "refused": {"faults": [{"do": "http", "status": 400, "agent": "ann", "times": 100}]},
            "unknown model": {
                "faults": [{"do": "http", "status": 404, "message": "no such model", "agent": "ann", "times": 100}]
            },
            "killed": {
                "agents": {"bob": {"role": "builder", "backend": "builtin"}},
                "faults": [{"do": "kill", "agent": "ann", "call": 2}],
            },
            "broken": {"agents": {"ann": {"run": ["no-such-program"]} if backend == "command" else broken}},
        },
    }


@pytest.fixture(scope="module", params=["builtin", "command", *CODING_AGENTS])
def done(request, tmp_path_factory):
    options = pinned(request.param)
    project = Project(tmp_path_factory.mktemp(request.param))
    yield project.run(json.dumps(scenario(request.param)), "--keep", "--time-scale", 3, "-j", 1, **options)
    project.close()


def failures(done, case):
    return {failure["check"]: failure["message"] for failure in done.tests[case]["failures"]}


def main_requests(history):
    return [request for request in history.of("model.requested") if request.data["lane"] == "main"]


def test_one_script_drives_the_board_the_shell_and_files(done):
    assert done.tests["works"]["status"] == "PASS", done
    assert (done.dir("works") / "workspace/new/file.txt").read_text() == CONTENT
    assert any("said hello" in str(event.data["result"]) for event in done.history("works").of("tool.returned"))
    assert not done.history("works").of("turn.failed")


def test_it_is_told_who_it_is_and_gets_its_prompt_as_written(done):
    history = done.history("works")
    first = main_requests(history)[0]
    told = json.dumps([history.content(first.data["system"]), history.content_list(first.data["messages"])])
    assert "Your word is plum." in told
    assert json.dumps(AWKWARD)[1:-1] in told
    assert not (done.dir("works") / "workspace/spliced").exists()


def test_it_remembers_its_last_turn(done):
    history = done.history("works")
    last = json.dumps(history.content_list(main_requests(history)[-1].data["messages"]))
    assert "Build task b" in last and "The first turn is over." in last


def test_it_has_a_home_of_its_own_that_is_gone_afterwards(done):
    home = (done.dir("works") / "workspace/home.txt").read_text().strip()
    assert home.endswith("/home/ann")
    assert not os.path.exists(home)


def test_its_events_are_drawn_for_a_person(done):
    drawn = max(done.dir("works").glob("terminals/ann.*"))  # Beside a real terminal it is ann.events.cast.
    _, *frames = map(json.loads, drawn.read_text().splitlines())
    shown = "".join(text for _, _, text in frames)
    assert all(text in shown for text in ("Build task a", "task_id: a", "said hello", "The first turn is over."))
    assert '{"type"' not in shown


def test_a_turn_that_the_model_refuses_is_a_failed_turn(done):
    assert [event.data["attempt"] for event in done.history("refused").of("turn.failed")] == [1, 2, 3]
    assert "stalled" in failures(done, "refused")


def test_an_unknown_model_is_a_clear_error_that_is_not_retried(done):
    assert "ann cannot start" in failures(done, "unknown model")["setup"]
    assert "model" in failures(done, "unknown model")["setup"]
    assert len(done.history("unknown model").of("turn.started")) == 1


def test_a_program_that_cannot_start_is_a_clear_error(done):
    message = failures(done, "broken")["setup"]
    assert message.startswith("ann cannot start") and any(word in message for word in ("no-such", "colour"))


def test_it_can_be_killed_and_a_teammate_takes_over(done):
    history = done.history("killed")
    assert done.tests["killed"]["status"] == "PASS", done
    assert [event.agent for event in history.of("task.started")] == ["ann", "bob"]
    left = history.of("agent.left")[0]
    assert left.agent == "ann" and "died" in left.data["reason"]
