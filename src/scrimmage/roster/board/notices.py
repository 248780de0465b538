"""What the board tells the agents that Scrimmage runs. Scripts match these words, so they must not change.

A notice holds no time and no port, and the same work always reads the same, so that a recording of it replays.
"""

import json

from scrimmage.roster.board.tasks import Task
from scrimmage.text.json_text import as_json

VERIFY_REQUIRED = "The review must carry a VERIFY block: fill in every field of `verify`."
ALL_DONE = "All tasks are completed. If the goal is met, call claim_done. If it is not, create the missing tasks."


def plan(goal: str) -> str:
    return f"Plan the goal. Break it down with create_task, and give each task the ids that it needs.\nGoal: {goal}"


def assign(task: Task) -> str:
    if task.state == "submitted":
        return f"Route task {_id(task)}\n{task.author} submitted it. Pass it to a reviewer with request_review."
    why = f"It was rejected: {task.feedback}\n" if task.state == "rejected" else ""
    return f"Assign task {_id(task)}\n{why}It is ready. Give it to a builder with assign_task."


def build(task: Task) -> str:
    return _lines(
        f"Build task {_id(task)}",
        "Call claim_task, do the work, then call submit_task with a summary.",
        *_details(task),
        task.feedback is not None and f"This is a rework. The reviewer's feedback: {task.feedback}",
    )


def review(task: Task, verify_block: bool) -> str:
    return _lines(
        f"Review task {_id(task)}",
        f"Check the work of {task.author}, then call review_task to approve it, or to reject it with feedback.",
        verify_block and VERIFY_REQUIRED,
        *_details(task),
        task.summary and f"The author's summary: {task.summary}",
    )


def read_id(text: str) -> str:
    """The id that the first line of a notice spells."""
    try:
        return str(json.loads(text)) if text.startswith('"') else text
    except ValueError:
        return text


def _id(task: Task) -> str:
    """As it is, or in JSON where it would not survive as the end of a line."""
    plain = task.id.isprintable() and task.id == task.id.strip(' "')
    return task.id if plain else as_json(task.id)


def _details(task: Task) -> list[str]:
    return [task.title and f"Title: {task.title}", task.description and f"Description: {task.description}"]


def _lines(*lines: str | bool) -> str:
    return "\n".join(str(line) for line in lines if line)
