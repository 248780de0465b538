"""A supervisor hands a task on when its lease runs out, and the first worker never checks that it lost it."""

import os
import time

from kit import FIXED, ask, fork, log, think


def work(agent):
    think(agent, 1)
    ask(agent, "write the invoice")
    try:
        os.mkdir("sent")
    except FileExistsError:
        if FIXED:
            return
    log("invoice.sent", agent)


first, lease = fork(lambda: work("worker-1")), time.monotonic() + 1
while not os.waitpid(first, os.WNOHANG)[0]:
    if time.monotonic() > lease:
        work("worker-2")
        os.waitpid(first, 0)
        break
    time.sleep(0.01)
