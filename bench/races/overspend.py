"""Three buyers check the budget before they pay. It covers two, so it takes all three to overspend it."""

from threading import Lock

from kit import FIXED, ask, check, in_threads, think

budget, lock = [2], Lock()


def buy(agent, turns):
    think(agent, turns)
    if budget[0] > 0:
        ask(agent, "choose a vendor")
        with lock:
            if budget[0] > 0 or not FIXED:
                budget[0] -= 1


in_threads(lambda: buy("buyer-1", 0), lambda: buy("buyer-2", 1), lambda: buy("buyer-3", 5))
check(budget[0] >= 0, "the budget was overspent")
