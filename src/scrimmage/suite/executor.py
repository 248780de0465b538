"""Where runs are carried out."""

from typing import Protocol

from scrimmage.history import Result
from scrimmage.run.job import Job


class Executor(Protocol):
    """Used as a context manager. Leaving it ends every run that is still going, and leaves nothing behind."""

    slots: int
    """How many runs go on at once. More may be submitted; they wait their turn."""

    def __enter__(self) -> "Executor": ...

    def __exit__(self, *error: object) -> None: ...

    def submit(self, job: Job) -> None: ...

    def collect(self, timeout: float | None = None) -> tuple[Job, Result] | None:
        """The next run to end. None if `timeout` passes first, or if no run is going."""


def run_alone(executor: Executor, job: Job) -> Result:
    """Enters the executor, carries out this one run, and leaves it."""
    with executor:
        executor.submit(job)
        done = executor.collect()
    assert done
    return done[1]
