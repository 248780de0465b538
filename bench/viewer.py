"""Times the viewer on one long made-up run: writing the page, and opening and using it in Chromium."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from playwright.sync_api import sync_playwright

from scrimmage.history import FORMAT, Log, RunFolder
from scrimmage.wire.model import Message, Reply

# Resolves to the page's own clock once the next frame after the events appear has been painted.
PAINTED = """() => new Promise((resolve) => {
  const painted = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  const look = () => (document.querySelector(".row[aria-selected=true]") ? painted() : requestAnimationFrame(look));
  look();
})"""


def make_run(folder, events, agents):
    folder.mkdir()
    log = Log(RunFolder(folder))
    log.add("run.started", {"format": FORMAT, "test_id": "long", "name": "a long run", "mode": "live"}, t=0)

    def add(type, who, task=None, /, **data):
        return log.add(type, data, agent=who, task=task, t=log.seq / 10).seq

    for number in count():
        if log.seq >= events - 1:
            break
        agent, task = f"builder-{number % agents + 1}", f"task-{number}"
        text = f"Build {task}. " + "Mind the edge cases, and write tests. " * 20
        add("task.created", "planner", task, needs=[f"task-{number - 1}"] if number % 4 else [])
        add("message.sent", "planner", id=number, to=agent, text=f"Build {task}")
        add("message.read", agent, id=number)
        add("task.started", agent, task)
        prompt = {"system": log.keep(f"You are {agent}."), "messages": log.keep_list([Message("user", text)])}
        request = add("model.requested", agent, call=number, model="gpt-4o", text=text[:200], **prompt)
        reply = {"text": "On it.", "reply": log.keep(Reply("On it.")), "usage": {"input_tokens": 900}}
        add("model.replied", agent, request=request, call=number, model="gpt-4o", **reply)
        add("tool.called", agent, tool="write_file", id=task, args={"path": f"{task}.py", "content": text[:200]})
        add("tool.returned", agent, tool="write_file", id=task, result="written")
        add("task.submitted", agent, task)
        add("review.approved", "reviewer", task)
        add("task.completed", agent, task)
    add("run.finished", None, reason="completed")
    log.close()
    return log.seq


def in_browser(file):
    """Seconds to open the page, to step to another event, to zoom, and to filter by a word of the prompts."""
    with sync_playwright() as playwright:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(file.as_uri(), wait_until="commit")
        times = [page.evaluate(PAINTED)]
        for key in "k+":
            before = page.evaluate("performance.now()")
            page.keyboard.press(key)
            times.append(page.evaluate(PAINTED) - before)
        before = page.evaluate("performance.now()")
        page.get_by_label("Filter events").fill("edge")
        page.keyboard.press("Enter")
        times.append(page.evaluate(PAINTED) - before)
        browser.close()
    return [milliseconds / 1000 for milliseconds in times]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=50_000, metavar="N")
    parser.add_argument("--agents", type=int, default=6, metavar="N", help="builders, besides a planner and a reviewer")
    parser.add_argument("--repeat", type=int, default=5, metavar="N", help="the median is printed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        events, page = make_run(Path(folder, "run"), options.events, options.agents), Path(folder, "page.html")
        started = time.perf_counter()
        command = [sys.executable, "-m", "scrimmage", "report", "run", "--html", page]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        written = time.perf_counter() - started
        medians = map(statistics.median, zip(*(in_browser(page) for _ in range(options.repeat)), strict=True))
        print(f"{events} events, in a page of {page.stat().st_size / 1e6:.1f} MB")
        for step, seconds in zip(
            ("report --html", "open", "next event", "zoom", "filter"), (written, *medians), strict=True
        ):
            print(f"{step:<15}{seconds:6.2f} s")


if __name__ == "__main__":
    main()
