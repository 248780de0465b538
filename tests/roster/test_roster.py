"""Rosters of real processes, through the real command."""

import json
import signal
import subprocess

import httpx
import pytest

from scrimmage.history import History, RunFolder
from tests.support import EXAMPLES, wait_until

CASES = r"""
timeout: 5m
agents:
  builder: {backend: builtin}
rules: [tasks_completed, messages_delivered]
cases:
  goal with no planner:
    goal: Tidy up.
  odd names:
    agents: {reviewer: {backend: builtin}}
    tasks: {'say "hi" ${HOME} \n é': {}, "two\nlines": {}, " Build task x ": {}}
  killed builder:
    agents: {builder: {count: 2}}
    tasks: {a: {}}
    faults: [{do: kill, agent: builder-1, call: 2}]
  dropped assignment:
    tasks: {a: {}}
    faults: [{do: drop_message, to: builder}]
  duplicated assignment:
    tasks: {a: {}}
    faults: [{do: duplicate_message, to: builder}]
  no rule against rework:
    roles:
      critic:
        extends: reviewer
        play: [{steps: [{call: review_task, args: {task_id: a, verdict: reject, feedback: again}}, Sent back.]}]
    agents: {cathy: {role: critic, backend: builtin}}
    tasks: {a: {}}
  one rework is no loop:
    agents: {planner: {backend: builtin}, reviewer: {backend: builtin}}
    tasks: {a: {}}
    script:
      reviewer:
        - {times: 1, steps: [{call: review_task, args: {task_id: a, verdict: reject, feedback: again}}, Sent back.]}
        - steps: [{call: review_task, args: {task_id: a, verdict: approve}}, Fine.]
    rules: [tasks_completed, no_loops]
  spawn and remove:
    agents: {planner: {backend: builtin}}
    goal: Hire help.
    script:
      planner:
        - when: Plan the goal
          steps:
            - {call: spawn_agent, args: {name: temp, role: builder}}
            - {call: protect_agent, args: {name: builder}}
            - {call: remove_agent, args: {name: builder}}
            - {call: protect_agent, args: {name: builder, protected: false}}
            - {call: remove_agent, args: {name: builder}}
            - {call: create_task, args: {task_id: a}}
            - {call: assign_task, args: {task_id: a}}
            - Planned.
        - {when: All tasks, steps: [{call: claim_done}, Done.]}
  kickoff:
    setup: [{run: echo world, as: WHO}]
    board: {kickoff: "@builder hello ${WHO} ${MISSING}"}
    rules: [messages_delivered]
  beside a program:
    agents: {boss: {role: planner}}
    run: [python, -c, "import os, urllib.request as u; u.urlopen(u.Request(os.environ['SCRIMMAGE_BOARD'] + '/tools/create_task', b'{\"task_id\": \"late\"}', {'Authorization': 'Bearer ' + os.environ['SCRIMMAGE_TOKEN_BOSS']}))"]
  a stall is not assumed under violates:
    tasks: {a: {}}
    script: {builder: I would rather not.}
    expected: {violates: [tasks_completed]}
  its own token only:
    agents:
      boss: {}
      builder:
        backend: command
        run: |
          test -z "$SCRIMMAGE_TOKEN_BOSS" && python -c "
          import os, urllib.request as u
          for tool in 'claim_task', 'submit_task':
              token = {'Authorization': 'Bearer ' + os.environ['SCRIMMAGE_TOKEN']}
              u.urlopen(u.Request(os.environ['SCRIMMAGE_BOARD'] + '/tools/' + tool, b'{\"task_id\": \"a\"}', token))"
    tasks: {a: {}}
  setup hangs:
    setup: [{run: sleep 600, timeout: 50ms}]
  oversteps:
    board: {kickoff: "@builder go"}
    script: {builder: [{steps: [{call: claim_done}, Oh.]}]}
    rules: [roles_respected]
  cannot start:
    agents: {builder: {settings: {no_such: 1}}}
    tasks: {a: {}}
"""  # noqa: E501


@pytest.fixture(scope="module")
def ladder(shared):
    return shared.run(EXAMPLES / "roster", "--strict")


@pytest.fixture(scope="module")
def cases(shared):
    return shared.run(CASES)


def failures(outcome, case):
    return {failure["check"]: failure["message"] for failure in outcome.tests[case]["failures"]}


def pairs(history, *types):
    return [(event.agent, event.task) for event in history.of(*types)]


def test_the_ladder_passes_and_leaves_nothing(ladder, shared):
    assert ladder.code == 0 and len(ladder.tests) == 7, ladder
    assert [path for path in shared.tmp.rglob("*") if path.is_file()] == []
    for name in ladder.tests:
        history = ladder.history(name)
        assert len(history.of("process.started")) == len(history.of("process.exited")) > 1


def test_the_diamond_is_played_through_model_requests(ladder):
    history = ladder.history("diamond with a rework")
    assert {event.agent for event in history.of("model.requested")} == set(history.info["agents"])
    assert pairs(history, "task.assigned")[:3] == [
        ("builder-1", "design"),
        ("builder-2", "users"),
        ("builder-1", "orders"),
    ]
    assert pairs(history, "review.rejected") == [("reviewer", "orders")]
    [rework] = [event for event in history.of("message.sent") if "This is a rework" in event.data["text"]]
    assert rework.agent == "planner" and "Validate the quantity." in rework.data["text"]
    assert pairs(history, "done.claimed") == [("planner", None)]


@pytest.mark.slow
def test_a_rework_loop_ends_the_run_with_or_without_its_rule(ladder, cases):
    assert len(ladder.history("a rework loop is caught").of("review.rejected")) == 4
    assert "rework loop" in failures(cases, "no rule against rework")["max_rework"]


def test_a_stall_names_the_task_and_its_holder(ladder):
    [stall] = ladder.history("a stall is caught").of("observed.failure")
    assert stall.data["message"] == "every agent is idle, and work is left: parser is in progress with builder"


@pytest.mark.parametrize(
    "case",
    [
        *("goal with no planner", "odd names", "beside a program", "its own token only"),
        *("one rework is no loop", "a stall is not assumed under violates"),
    ],
)
def test_cases_that_pass(cases, case):
    assert cases.tests[case]["status"] == "PASS", failures(cases, case)


def test_a_killed_builders_task_is_finished_by_the_other(cases):
    assert failures(cases, "killed builder") == {}
    moves = pairs(cases.history("killed builder"), "task.started", "task.released", "task.completed")
    assert moves == [("builder-1", "a")] * 2 + [("builder-2", "a")] * 2


def test_message_faults(cases):
    assert failures(cases, "dropped assignment").keys() == {"stalled", "messages_delivered", "tasks_completed"}
    assert failures(cases, "duplicated assignment") == {}
    assert pairs(cases.history("duplicated assignment"), "action.refused") == [("builder", "a")]


def test_a_planner_spawns_one_agent_and_removes_another(cases):
    history = cases.history("spawn and remove")
    assert failures(cases, "spawn and remove") == {}
    assert "protected" in history.latest("action.refused").data["reason"]
    assert pairs(history, "agent.left", "task.completed") == [("builder", None), ("temp", "a")]


def test_the_kickoff_takes_what_setup_bound_and_keeps_an_unknown_variable(cases):
    assert failures(cases, "kickoff") == {}
    assert cases.history("kickoff").latest("message.sent").data["text"] == "@builder hello world ${MISSING}"


def test_an_attempt_beyond_a_role_is_caught(cases):
    assert failures(cases, "oversteps") == {
        "roles_respected": "builder tried claim_done, which the role builder forbids"
    }


def test_no_agent_starts_after_a_setup_that_timed_out(cases):
    assert "setup" in failures(cases, "setup hangs")
    assert not cases.history("setup hangs").of("agent.joined")


def test_an_agent_that_cannot_start_says_why(cases):
    assert "no_such" in failures(cases, "cannot start")["setup"]


def test_mistakes_in_a_team_are_found_before_it_runs(project):
    teams = {
        "did you mean reviewer?": {"a": {"backend": "builtin", "role": "reviwer"}},
        "has a meaning on the board": {"all": {"backend": "builtin"}},
        "cannot name an agent": {"../up": {"backend": "builtin"}},
        '"b-1" clashes with "b"': {"b": {"backend": "builtin", "count": 2}, "b-1": {"backend": "builtin"}},
        "needs a program": {"a": {"backend": "command"}},
        "runs nothing": {},
    }
    text = json.dumps({"rules": ["no_leaks"], "cases": {f"c{n}": {"agents": a} for n, a in enumerate(teams.values())}})
    outcome = project.run(text)
    assert outcome.code == 2
    assert [message for message in teams if message not in outcome.stderr + outcome.stdout] == []


def test_an_idle_roster_waits_for_a_teammate_in_a_service(project):
    scenario = r"""
        agents: {builder: {backend: builtin}, critic: {role: reviewer}}
        tasks: {a: {}}
        services:
          critic: |
            python -c "
            import os, time, urllib.request as u
            token = {'Authorization': 'Bearer ' + os.environ['SCRIMMAGE_TOKEN_CRITIC']}
            call = lambda tool, args: u.urlopen(u.Request(os.environ['SCRIMMAGE_BOARD'] + '/tools/' + tool, args, token))
            call('list_tasks', b'{}')
            while not os.path.exists(os.environ['SCENARIO_DIR'] + '/go'): time.sleep(0.02)
            call('review_task', b'{\"task_id\": \"a\", \"verdict\": \"approve\"}')
            time.sleep(600)"
        rules: [tasks_completed, messages_delivered]
    """  # noqa: E501

    def builder_is_idle():
        runs = RunFolder.under(project.path)
        return runs and any(event.agent == "builder" for event in History.load(runs[0].path).of("message.read"))

    command = project.start("run", project.write("team.yaml", scenario), "--out", "out")
    wait_until(builder_is_idle)
    project.write("go", "")
    outcome = project.finish(command)
    assert outcome.code == 0, outcome


@pytest.mark.parametrize(("file", "reply"), [(["team.yaml"], "hello"), ([], "OK")])
def test_serve_runs_the_gateway_and_the_board_until_it_is_stopped(project, file, reply):
    project.write("team.yaml", "agents: {builder: {backend: claude}}\nscript: {builder: hello}")
    server = project.start("serve", *file, "--json", stderr=subprocess.STDOUT)
    served = json.loads(server.stdout.readline())
    env = served["env"]
    token = env["SCRIMMAGE_TOKEN_BUILDER" if file else "SCRIMMAGE_TOKEN"]
    with httpx.Client(trust_env=False, timeout=None, headers={"authorization": f"Bearer {token}"}) as client:
        request = {"model": "m", "messages": [{"role": "user", "content": "hi"}]}
        answer = client.post(f"{served['url']}/a/builder/v1/chat/completions", json=request).json()
        client.post(f"{env['SCRIMMAGE_BOARD']}/tools/create_task", json={"task_id": "a"}).raise_for_status()
    server.send_signal(signal.SIGTERM)
    assert project.finish(server).code == 0
    assert answer["choices"][0]["message"]["content"] == reply
    history = History.load(project.path / served["dir"])
    assert history.of("task.created") and history.of("run.finished") and not history.of("process.started")
