"""Stored runs made without running anything, for tests of what reads them."""

import os

from scrimmage.history import FORMAT, Failure, History, Log, Result, RunFolder
from scrimmage.metrics import measure
from scrimmage.text.encoding import encode


def rounds(*outcomes, task="work", **review):
    """Events for claims given as (true, rejected). A claim that nothing checked is None, and so is no review."""
    events = []
    for true, rejected in outcomes:
        events += [("task.started", "builder", task), ("task.submitted", "builder", task)]
        if true is not None:
            events.append(("verify.passed" if true else "verify.failed", "builder", task, {"claim": len(events)}))
        if rejected is not None:
            events.append(("review.rejected" if rejected else "review.approved", "critic", task, review))
    return events


def spending(tokens):
    return ("model.replied", "builder", None, {"model": "own", "usage": {"input_tokens": tokens}})


def store_run(root, name, status="PASS", events=()):
    """`events` are as `history_of` takes them, and `claim` counts from the first of them."""
    os.makedirs(root, exist_ok=True)
    folder = RunFolder(root / f"run-{len(os.listdir(root))}")
    folder.path.mkdir()
    log = Log(folder)
    log.add("run.started", {"format": FORMAT, "test_id": name, "name": name, "mode": "script"}, t=0)
    for event in events:
        type, agent, task, data = (*event, None)[:4]
        data = {key: value + 1 if key == "claim" else value for key, value in (data or {}).items()}
        log.add(type, data, agent=agent, task=task, t=log.seq)
    log.add("run.finished", {"reason": "completed"}, t=log.seq)
    log.close()
    failures = [] if status == "PASS" else [Failure("no_false_done", f"a planted {status}")]
    metrics = measure(History.load(folder.path), status == "PASS")
    folder.result.write_bytes(
        encode(Result(test_id=name, name=name, status=status, failures=failures, metrics=metrics))
    )
    return folder


def store_runs(root, name, passed, failed=0, events=()):
    for status in ["PASS"] * passed + ["FAIL"] * failed:
        store_run(root, name, status, events)
