"""An approval names no version, so a revision that lands during the review is merged unseen."""

from threading import Lock

from kit import FIXED, ask, check, in_threads, think

change = {"version": 1, "approved": False}
seen, lock = [], Lock()


def review():
    think("reviewer", 1)
    seen.append(version := change["version"])
    ask("reviewer", "review the change")
    with lock:
        change["approved"] = change["version"] == version or not FIXED


def revise():
    think("author", 6)
    with lock:
        change.update(version=2, approved=False)


in_threads(review, revise, lambda: think("tester", 3))
check(not change["approved"] or change["version"] in seen, "a version that nobody reviewed is approved")
