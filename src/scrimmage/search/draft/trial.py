"""Runs a user's program once, and drafts its scenario."""

import os
import time
from itertools import islice
from pathlib import Path
from typing import Any

from scrimmage.errors import InternalError, UsageError
from scrimmage.history import History, Result
from scrimmage.run.job import Job
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.scenario.model import Scenario
from scrimmage.search.draft import probe
from scrimmage.search.draft.agents import agents_in
from scrimmage.search.draft.logs import sources_in
from scrimmage.search.draft.writing import draft_text
from scrimmage.spec import read
from scrimmage.suite.pool import Pool
from scrimmage.suite.store import Store
from scrimmage.text.words import counted, listing

MAX_COPIED_FILES = 2000
MAX_REQUESTS = 30


def draft(command: list[str], folder: Path, timeout: float) -> tuple[str, list[str]]:
    """The text of a scenario for a file in `folder`, and what the user should know about the run behind it."""
    start = _start(command, folder)
    trial = {"script": {"*": {"python": f"{probe.__file__}:answer"}}, "max_requests": MAX_REQUESTS, "expected": {}}
    scenario = read(
        Scenario, start | trial | {"id": "init", "scenario_dir": str(folder.absolute()), "timeout": timeout}
    )
    store, began = Store(None), time.time() - 0.1  # File times come from a coarser clock.
    with Pool(1, adopt=True) as pool:
        pool.submit(Job(scenario, str(store.folder("init")), keep=True, out=str(store.path)))
        done = pool.collect()
    assert done
    result = done[1]
    if result.status == "ERROR":
        raise InternalError(result.failures[0].message)
    history, workspace = History.load(result.dir), Path(result.dir, "workspace")
    agents, sources = agents_in(history), sources_in(workspace, began)
    remove_folder(workspace)
    if history.latest("process.started") is None:
        raise UsageError(result.failures[0].message)
    names = [agent.name for agent in agents]
    notes = [f"saw {counted(len(names), 'agent')}{': ' if names else ''}{listing(names)}"]
    notes += [f"saw events in {source['file']}" for source, _ in sources]
    return draft_text(start | {"strict": True}, agents, sources), [*notes, *_troubles(result)]


def _start(command: list[str], folder: Path) -> dict[str, Any]:
    """The program runs in a copy of the current folder, unless that is too large to copy for every run."""
    here = os.path.relpath(".", folder)
    start: dict[str, Any] = {"name": Path.cwd().name or "team"}
    files = (name for top, _, names in os.walk(".") if ".scrimmage" not in top for name in names)
    if next(islice(files, MAX_COPIED_FILES, None), None) is None:
        start |= {"workspace": here, "run": command}
    else:
        root = "${SCENARIO_DIR}" if here == "." else f"${{SCENARIO_DIR}}/{here}"
        start["run"] = [
            f"{root}/{word}" if os.path.isfile(word) and not os.path.isabs(word) else word for word in command
        ]
        if "-m" in command:
            start["env"] = {"PYTHONPATH": root}
    if len(command) == 1 and " " in command[0] and not os.path.exists(command[0]):
        start["run"] = command[0]  # It was quoted whole, so it is meant for a shell.
    return start


def _troubles(result: Result) -> list[str]:
    troubles = [f"{failure.check}: {failure.message}" for failure in result.failures]
    if not troubles:
        return []
    return [
        "the placeholder answers did not carry the program to its end, so later agents may be missing:",
        *(f"  {line}" for line in troubles),
        f"  to see the run: scrimmage show {result.dir}",
    ]
