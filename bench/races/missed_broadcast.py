"""An agent subscribes only after its first reply, and what was published before that is gone."""

from kit import FIXED, check, in_threads, think

subscribers, published, inbox = [], [], []


def plan():
    think("planner", 6)
    published.append("the plan")
    for subscriber in subscribers:
        subscriber.append("the plan")


def listen():
    think("builder", 1)
    subscribers.append(inbox)
    if FIXED:
        inbox.extend(published)


in_threads(plan, listen)
check("the plan" in inbox, "the builder never got the plan")
