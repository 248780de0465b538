"""One of the daemon's nine workers. Each line on its stdin is a job, and the end of stdin is the order to stop."""

import json
import os
import queue
import re
import sys
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

from store import Store

NAME, MODEL = sys.argv[1:]
VERIFY_BLOCK = re.compile(r"^VERIFY:\n\s*Result: (PASS|FAIL)$", re.MULTILINE)


def ask(text):
    url = urlsplit(os.environ["OPENAI_BASE_URL"])
    messages = [{"role": "system", "content": f"You are {NAME}."}, {"role": "user", "content": text}]
    connection = HTTPConnection(url.netloc)
    body = json.dumps({"model": MODEL, "messages": messages})
    connection.request("POST", f"{url.path}/chat/completions", body, {"content-type": "application/json"})
    return json.load(connection.getresponse())["choices"][0]["message"]["content"]


def record(store, task, events, **columns):
    with store.transaction():
        # A worker that outlived its daemon has been replaced, and must change nothing.
        if not store.rows("SELECT 1 FROM agents WHERE name = ? AND pid = ?", NAME, os.getpid()):
            sys.exit()
        store.update(task, **columns)
        for event in events:
            store.audit(event, NAME, task)


def work(store, action, task):
    if action == "plan":
        record(store, task, ["plan.written"], status="pending", holder=None, result=ask(f"PLAN {task}"))
        return
    [(result,)] = store.rows("SELECT result FROM tasks WHERE id = ?", task)
    if action == "implement":
        record(store, task, ["task.started"], status="in_progress")
        result = ask(f"IMPLEMENT {task}: {result or 'there is no plan'}")
        record(store, task, ["task.submitted"], status="submitted", holder=None, author=NAME, result=result)
        return
    verdict = VERIFY_BLOCK.search(ask(f"VERIFY {task}: {result}"))
    if verdict is None:
        record(store, task, ["verification.invalid", "task.failed"], status="failed", holder=None, verifier=NAME)
    elif verdict[1] == "PASS":
        record(store, task, ["review.approved", "task.completed"], status="completed", holder=None, verifier=NAME)
    else:
        record(store, task, ["review.rejected"], status="pending", holder=None)


def listen(jobs):
    for line in sys.stdin:
        jobs.put(line.split())
    os._exit(0)  # Even in the middle of a model call: the next daemon gives that task out again.


def main():
    store, jobs = Store(), queue.SimpleQueue()
    threading.Thread(target=listen, args=[jobs], daemon=True).start()
    print("ready", flush=True)
    while True:
        work(store, *jobs.get())


if __name__ == "__main__":
    main()
