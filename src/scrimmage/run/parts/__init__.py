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
        "isolation": scenario.isolation == "sandbox",
        "gateway": True,
        "flags": True,
        "traces": True,
        "terminals": scenario.terminals or job.tmux,
        "verify": scenario.verify or any(task.verify for task in scenario.tasks.values()),
        "sources": scenario.events,
        "leaks": True,
        "faults": scenario.faults,
        "turnstile": scenario.order or job.search,
        "board": scenario.roster or scenario.board,
        "workspaces": scenario.workspaces or scenario.roster or scenario.board,
        "streams": any(source.redis for source in scenario.events),
        "stack": scenario.setup or scenario.services or scenario.teardown,
        "usage": expected and expected.metrics,
        "roster": scenario.roster,
        "command": scenario.run,
        "steps": scenario.steps,
        "observe": expected and expected.state,
    }
    return [import_module(f"{__name__}.{name}").attach for name, wanted in needed.items() if wanted]
