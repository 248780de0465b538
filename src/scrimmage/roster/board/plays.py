"""What a stand-in model answers: it does as each notice asks. It reads only the request, as a real model would."""

import re
from typing import Any

from scrimmage.roster.board import notices
from scrimmage.roster.board.refusals import REFUSED
from scrimmage.roster.board.work import VerifyBlock
from scrimmage.wire.model import Prompt

Step = str | dict[str, Any]

MAX_PLANNED = 50
"""Each task takes a step, and agents limit the steps of a turn. A longer list stays one task."""

# Coding agents put text of their own before the prompt.
_MESSAGE = re.compile(r"Message from [^\n]*:\n(?P<subject>[^\n]*)(?P<rest>.*)", re.DOTALL)
_ITEM = re.compile(r"^[ \t]*(?:[-*]|(?P<number>\d+)[.)])[ \t]+(?P<title>\S.*)", re.MULTILINE)


def play(prompt: Prompt) -> Step:
    taken = 0
    for message in reversed(prompt.messages):
        if message.role == "assistant":
            taken += 1
        elif message.role == "tool" and REFUSED in message.text:
            return "The board refused that, so I stop here."
        elif message.role == "user" and (found := _MESSAGE.search(message.text)):
            steps = _steps(found["subject"], found["rest"])
            return steps[min(taken, len(steps) - 1)]
    return "There is nothing for me to do."


def _steps(subject: str, rest: str) -> list[Step]:
    words = subject.split(" ", 2)
    match [*words[:-1], notices.read_id(words[-1])]:
        case ["Plan", "the", _]:
            return [*_plan(rest.partition("Goal: ")[2].strip()), "Planned."]
        case ["Assign", "task", task]:
            return [_call("assign_task", task_id=task), f"Assigned {task}."]
        case ["Route", "task", task]:
            return [_call("request_review", task_id=task), f"Routed {task}."]
        case ["Build", "task", task]:
            summary = f"Built {task}."
            return [_call("claim_task", task_id=task), _call("submit_task", task_id=task, summary=summary), summary]
        case ["Review", "task", task]:
            block = dict.fromkeys(VerifyBlock.__struct_fields__, "Not checked: this reviewer is a stand-in.")
            verify = {"verify": block} if notices.VERIFY_REQUIRED in rest else {}
            return [_call("review_task", task_id=task, verdict="approve", **verify), f"Approved {task}."]
        case ["Vote", "on", vote] if option := re.search("^Option: (.*)", rest, re.MULTILINE):
            return [_call("cast_vote", vote_id=vote, choice=option[1]), "Voted."]
        case _ if subject.startswith(notices.ALL_DONE):
            return [_call("claim_done", summary="All tasks are completed."), "Done."]
    return ["Noted."]


def _plan(goal: str) -> list[Step]:
    """A task for each item of a list, where a numbered one needs the one before. Any other goal is one task."""
    items = list(_ITEM.finditer(goal))
    if not 0 < len(items) <= MAX_PLANNED:
        return [_call("create_task", task_id="goal", description=goal)]
    return [
        _call(
            "create_task",
            task_id=f"task-{n + 1}",
            title=item["title"],
            needs=[f"task-{n}"] if n and item["number"] else [],
        )
        for n, item in enumerate(items)
    ]


def _call(tool: str, **args: Any) -> Step:
    return {"call": tool, "args": args}
