"""A worker takes a task off the queue before it is done, so the task dies with it."""

import os

from kit import FIXED, ask, fork, log, read, write


def work():
    while queue := read("queue").split():
        task, *rest = queue
        if not FIXED:
            write("queue", " ".join(rest))
        ask("worker", f"do {task}")
        log("task.completed", "worker", task)
        write("queue", " ".join(rest))


write("queue", "parse index")
while os.waitpid(fork(work), 0)[1]:
    print("the worker died; starting another")
