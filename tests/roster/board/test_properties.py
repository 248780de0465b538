"""Random calls from seeded generators. The rules, which share no code with the board, are the judge."""

from contextlib import suppress
from random import Random

import pytest

from scrimmage.checks.registry import Rule
from scrimmage.history import fold_tasks
from scrimmage.roster.board import Refused
from scrimmage.roster.board.plays import play
from scrimmage.spec import read
from scrimmage.wire.model import Message, Prompt

SAFETY = ["dependencies_respected", "one_owner_per_task", "valid_transitions", "reviewer_is_not_author"]
ROLES = {"peer": {"allow": ["*_task", "leave_team"], "deny": ["assign_task"]}}


def graph(chance):
    ids = [f"t{n}" for n in range(chance.randint(1, 12))]
    tasks = {
        id: {"needs": chance.sample(ids[:n], chance.randint(0, min(n, 2))), "priority": chance.choice(["high", "low"])}
        for n, id in enumerate(ids)
    }
    return {id: tasks[id] for id in chance.sample(ids, len(ids))}


def team(chance):
    roles = ["builder", *chance.choices(["planner", "builder", "reviewer", "peer"], k=chance.randint(0, 5))]
    return {f"a{n}": {"role": role, "backend": "builtin"} for n, role in enumerate(roles)}


def broken(history, names):
    verdicts = {name: read(Rule, name).apply(history) for name in names}
    return {name: verdict.message for name, verdict in verdicts.items() if verdict.outcome == "fail"}


def meddle(t, chance, agents):
    ids = [task.id for task in t.board.tasks]
    task, other = chance.choice(ids), chance.choice(agents)
    calls = [
        *[("claim_task", {}), ("claim_task", {"task_id": task}), ("submit_task", {"task_id": task})] * 5,
        *[("assign_task", {"task_id": task}), ("assign_task", {"task_id": task, "to": other})] * 3,
        *[("review_task", {"task_id": task, "verdict": v, "feedback": "f"}) for v in ("approve", "reject")] * 4,
        *[("request_review", {"task_id": task}), ("request_review", {"task_id": task, "to": other})] * 2,
        ("release_task", {"task_id": task}),
        ("create_task", {"title": "more", "needs": [task]}),
        ("remove_agent", {"name": other}) if chance.random() < 0.2 and other != "a0" else ("list_tasks", {}),
    ]
    before = [task.view() for task in t.board.tasks]
    owner = t.board.tasks[task].owner  # Favoured, or few tasks would get far.
    try:
        t.board.apply(chance.choice(agents + [owner] * 4 * (owner in agents)), *chance.choice(calls))
    except Refused:
        assert [task.view() for task in t.board.tasks] == before


def play_out(t, chance):
    """Each agent follows the default play, and their steps are interleaved by chance."""
    turns = {}
    while waiting := [m.name for m in t.board.members if m.present and t.board.mail.first(m.name)]:
        agent = chance.choice(waiting)
        mail = t.board.mail.first(agent)
        said = turns.setdefault(agent, [Message("user", f"Message from {mail.sender}:\n{mail.text}")])
        step = "moot" if len(said) == 1 and mail.moot and mail.moot() else play(Prompt("m", "", said))
        if isinstance(step, str):
            t.board.mail.acknowledge(agent, mail)
            del turns[agent]
            continue
        said.append(Message("assistant"))
        try:
            t.board.apply(agent, step["call"], step["args"])
        except Refused as refusal:
            said.append(Message("tool", str(refusal)))


@pytest.mark.parametrize("seed", range(4))
def test_no_sequence_of_calls_breaks_a_safety_rule(table, seed):
    chance, completed = Random(seed), 0
    for _ in range(10):
        agents = team(chance)
        t = table(agents, tasks=graph(chance), roles=ROLES)
        t.board.dispatch.open(None)
        for _ in range(300):
            meddle(t, chance, [*agents, "main"])
        assert broken(t.history, SAFETY) == {}
        assert {task.id: task.state for task in t.board.tasks} == {
            id: t.state for id, t in fold_tasks(t.events).items()
        }
        assert t.board.tasks.unfinished == sum(task.state != "completed" for task in t.board.tasks)
        completed += len(t.seen("task.completed"))
    assert completed > 10


@pytest.mark.parametrize("seed", range(4))
def test_the_default_plays_finish_any_graph_in_any_order(table, seed):
    chance = Random(seed)
    for _ in range(25):
        t = table(team(chance), tasks=graph(chance), roles=ROLES)
        t.board.dispatch.open(None)
        play_out(t, chance)
        rules = [*SAFETY, "tasks_completed", "messages_delivered", "roles_respected"]
        assert broken(t.history, rules) == {} and not t.seen("action.refused")
        assert len(t.seen("done.claimed")) == 1


@pytest.mark.parametrize("seed", range(4))
def test_no_work_is_forgotten_whoever_leaves_and_whatever_was_tried(table, seed):
    chance = Random(seed)
    for _ in range(25):
        agents = team(chance) | {"r": {"role": "reviewer", "backend": "builtin"}}
        t = table(agents, tasks=graph(chance), roles=ROLES)
        t.board.dispatch.open(None)
        for _ in range(40):
            meddle(t, chance, list(agents)[:-1])
        for name in chance.sample(list(agents)[1:-1], (len(agents) - 2) // 2):
            with suppress(Refused):
                t.main("remove_agent", name=name)
        for task in [task for task in t.board.tasks if task.state == "in_progress"]:
            t.board.apply(task.owner, "submit_task", {"task_id": task.id})
        play_out(t, chance)
        assert t.board.work.left() == ""


@pytest.mark.parametrize(
    ("goal", "needs"),
    [
        ("Fix it.\nGoal: nothing else", {"goal": []}),
        ("Ship:\n- api\n* docs", {"task-1": [], "task-2": []}),
        ("1. draft\n2) polish", {"task-1": [], "task-2": ["task-1"]}),
        ("- item\n" * 51, {"goal": []}),
    ],
)
def test_the_stand_in_planner_breaks_down_a_goal(table, goal, needs):
    t = table({"planner": {"backend": "builtin"}, "ann": {"backend": "builtin"}})
    t.board.dispatch.open(goal)
    play_out(t, Random(0))
    assert {task.id: task.needs for task in t.board.tasks} == needs
    assert t.seen("done.claimed") == [("planner", None)]
