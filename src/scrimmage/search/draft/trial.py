"""Runs a user's program once, and drafts its scenario."""

import time
from pathlib import Path
from typing import Any

from scrimmage.errors import InternalError, UsageError
from scrimmage.history import History, Result
from scrimmage.history.payloads.run import ProcessStarted
from scrimmage.run.job import Job
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.scenario.model import Scenario
from scrimmage.search.command import start_of
from scrimmage.search.draft import probe
from scrimmage.search.draft.agents import agents_in
from scrimmage.search.draft.logs import sources_in
from scrimmage.search.draft.writing import draft_text
from scrimmage.spec import read
from scrimmage.suite.executor import run_alone
from scrimmage.suite.pool import Pool
from scrimmage.suite.store import Store
from scrimmage.text.words import counted, listing

MAX_REQUESTS = 30


def write_draft(command: list[str], file: Path, timeout: float) -> list[str]:
    """Returns what the user should know about the run behind the scenario."""
    file.parent.mkdir(parents=True, exist_ok=True)
    start = start_of(command, file.parent)
    began = time.time() - 0.1  # File times come from a coarser clock.
    result = _run(start, file.parent, timeout)
    history = History.load(result.dir)
    workspace = Path(result.dir, "workspace")
    agents = agents_in(history)
    sources = sources_in(workspace, began)
    remove_folder(workspace)
    if ProcessStarted.latest(history) is None:
        raise UsageError(result.failures[0].message)
    file.write_text(draft_text(start | {"strict": True}, agents, sources), encoding="utf-8")

    seen = f"saw {counted(len(agents), 'agent')}"
    if agents:
        seen += f": {listing([agent.name for agent in agents])}"
    return [seen, *(f"saw events in {source['file']}" for source, _ in sources), *_troubles(result)]


def _run(start: dict[str, Any], folder: Path, timeout: float) -> Result:
    trial = {
        "id": "init",
        "scenario_dir": str(folder.absolute()),
        "script": {"*": {"python": f"{probe.__file__}:answer"}},
        "max_requests": MAX_REQUESTS,
        "timeout": timeout,
        "expected": {},
    }
    scenario = read(Scenario, start | trial)
    store = Store(None)
    result = run_alone(Pool(1, adopt=True), Job(scenario, store.folder("init"), keep=True, out=store.path))
    if result.status == "ERROR":
        raise InternalError(result.failures[0].message)
    return result


def _troubles(result: Result) -> list[str]:
    troubles = [f"{failure.check}: {failure.message}" for failure in result.failures]
    if not troubles:
        return []
    return [
        "the placeholder answers did not carry the program to its end, so later agents may be missing:",
        *(f"  {line}" for line in troubles),
        f"  to see the run: scrimmage show {result.dir}",
    ]
