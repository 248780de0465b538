"""What only the built-in agent does in a roster."""

import pytest

from tests.support import Project

TEAM = """
agents: {builder: {backend: builtin}}
tasks: {a: {}}
rules: [tasks_completed]
cases:
  skills and budget:
    agents: {builder: {plugins: [skills], settings: {tool_output_chars: 500}}}
    script:
      builder:
        - steps:
            - {call: view_skill, args: {name: count}}
            - {call: shell, args: {command: seq 1000}}
            - {call: claim_task, args: {task_id: a}}
            - {call: submit_task, args: {task_id: a}}
            - Done.
  leaves a process:
    script:
      builder:
        - steps:
            - {call: shell, args: {command: "sleep 900 &"}}
            - {call: claim_task, args: {task_id: a}}
            - {call: submit_task, args: {task_id: a}}
            - Done.
  rate limit:
    faults: [{do: http, status: 429, retry_after: 0.3, agent: builder, call: 2}]
    rules: [tasks_completed, backs_off]
  paused:
    faults: [{do: pause, for: 0.1, agent: builder, call: 2}]
  a workspace with modules of its own:
    workspace: work
"""


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("builtin"))
    project.write("skills/count/SKILL.md", "---\ndescription: Counts.\n---\nUse seq.")
    project.write("work/json.py", "raise SystemExit('the workspace was imported')")
    yield project.run(TEAM)
    project.close()


@pytest.mark.parametrize("case", ["rate limit", "paused", "a workspace with modules of its own"])
def test_it_finishes_in_one_turn(done, case):
    assert done.tests[case]["status"] == "PASS", done
    assert len(done.history(case).of("turn.started")) == 1


def test_its_skills_work_and_its_budget_is_in_the_history(done):
    history = done.history("skills and budget")
    assert history.of("tool.returned")[0].data["result"] == "Use seq."
    [moved] = history.of("context.externalized")
    assert (moved.agent, moved.data["chars"]) == ("builder", 3893)


def test_what_its_shell_leaves_running_is_a_leak(done):
    assert [failure["check"] for failure in done.tests["leaves a process"]["failures"]] == ["no_leaks"]
