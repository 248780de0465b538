"""A worker sees that a task is free, asks whether to take it, and then takes it without looking again."""

from kit import FIXED, ask, in_threads, log, think

owners = {}


def work(agent, turns):
    think(agent, turns)
    if "deploy" not in owners:
        ask(agent, "shall I take it?")
        if FIXED and owners.setdefault("deploy", agent) != agent:
            return
        owners["deploy"] = agent
        log("task.started", agent, "deploy")
        ask(agent, "deploy")
        log("task.completed", agent, "deploy")


in_threads(lambda: work("worker-1", 0), lambda: work("worker-2", 3), lambda: work("worker-3", 5))
