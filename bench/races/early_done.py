"""The lead says that all is done when the longest job ends, since that one always ends last."""

import os

from kit import FIXED, check, fork, log, think


def work(agent, turns):
    think(agent, turns)
    log("task.completed", agent, agent)


pids = [fork(lambda: work("docs", 1)), fork(lambda: work("tests", 2)), fork(lambda: work("code", 7))]
awaited = pids if FIXED else pids[-1:]
check(sum(os.waitpid(pid, 0)[1] for pid in awaited) == 0, "a worker crashed")
log("done.claimed", "lead")
for pid in set(pids) - set(awaited):
    os.waitpid(pid, 0)
