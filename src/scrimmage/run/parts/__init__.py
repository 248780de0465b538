"""The parts of a run. Each module has one `attach(stage)`: an async context manager that stops what it starts."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib import import_module

from scrimmage.run.job import Job
from scrimmage.run.stage import Stage


def parts_for(job: Job) -> list[Callable[[Stage], AbstractAsyncContextManager[None]]]:
    """The parts that this job needs, in the order they are attached. They leave in reverse. No other is imported."""
    scenario, expected = job.scenario, job.scenario.expected
    needed = {
        "workspaces": scenario.workspaces,
        "isolation": scenario.isolation == "sandbox",
        "gateway": True,
        "terminals": scenario.terminals or job.tmux,
        "verify": scenario.verify or any(task.verify for task in scenario.tasks.values()),
        "sources": scenario.events,
        "leaks": True,
        "usage": getattr(expected, "metrics", None),
        "faults": scenario.faults,
        "turnstile": scenario.order or job.search,
        "board": scenario.roster or scenario.board,
        "stack": scenario.setup or scenario.services or scenario.teardown,
        "streams": any(source.redis for source in scenario.events),
        "roster": scenario.roster,
        "command": scenario.run,
        "steps": scenario.steps,
        "observe": getattr(expected, "state", None),
    }
    return [import_module(f"{__name__}.{name}").attach for name, wanted in needed.items() if wanted]
