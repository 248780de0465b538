"""A lost update. Two of sixteen tasks read the lock file, ask the model, and write it back.

12 agents in threads, 133 replies.
"""

import queue
import sys
import threading
from contextlib import nullcontext
from functools import partial

from kit import SOUND, ask, each, in_threads, log, work

BUILDERS = 8
REVIEWERS = 3

submitted = queue.Queue()
lock = threading.Lock() if SOUND else nullcontext()
dependencies = []


def add_dependency(agent, task):
    with lock:
        seen = list(dependencies)
        ask(agent, f"add the dependency of {task} to the lock file")
        dependencies[:] = [*seen, task]


def builder(number):
    agent = f"builder-{number}"
    for task in (f"t{number}", f"t{number + BUILDERS}"):
        log("task.started", agent, task)
        work(agent, f"design {task}", 3)
        if task in ("t2", "t13"):
            add_dependency(agent, task)
        work(agent, f"code {task}", 3)
        log("task.submitted", agent, task)
        submitted.put(task)


def build_all():
    in_threads(*[partial(builder, number) for number in range(1, BUILDERS + 1)])
    for _ in range(REVIEWERS):
        submitted.put(None)


def reviewer(agent):
    for task in iter(submitted.get, None):
        work(agent, f"review {task}", 2)
        log("review.approved", agent, task)
        log("task.completed", agent, task)


work("planner", "plan", 3)
in_threads(build_all, *each(reviewer, "reviewer", REVIEWERS))
if len(dependencies) != 2:
    sys.exit(f"the lock file lost a dependency: {dependencies}")
