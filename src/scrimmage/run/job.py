"""What a worker is asked to do."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from scrimmage.exchange.choices import Choice
from scrimmage.exchange.scheduler.order import Search
from scrimmage.scenario.model import Scenario

if TYPE_CHECKING:
    from scrimmage.checks.hunt.baseline import Baseline
    from scrimmage.models.recalled import Recorded


class Job(Struct, frozen=True):
    scenario: Scenario
    folder: str
    """Where the run is stored. It does not exist yet."""
    seed: int = 1
    repeat: int = 1
    attempt: int = 1
    keep: bool = False
    """Move the workspace into the run's folder instead of deleting it."""
    out: str | None = None
    """The folder of the whole suite, which is never copied into a workspace."""
    time_scale: float = 1.0
    """Multiplies every timeout."""
    search: Search | None = None
    """Set for a run of an exploration."""
    choices: list[Choice] | None = None
    """For a replay: those of the stored run. An improvising model keeps to them, and draws no others."""
    overlaps: bool = False
    """It may go on beside sleeping runs, beyond the executor's slots. In a job that has ended: whether it did."""
    update: bool = False
    """The file of `prompts_unchanged` is to be written from this run, so it is not compared."""
    tmux: bool = False
    record_outside: bool = False
    """Ask the real hosts and MCP servers that the scenario records, and keep their answers, whatever the models do."""
    carry: str | None = None
    """A kept workspace to start from, in place of the scenario's."""
    confirm: bool = False
    """If it starts warm and does not pass, make it again cold, and let that run count."""
    baseline: "Baseline | None" = None
    """Of the same run with no fault and in order of arrival. If a rule needs one, the worker can make it."""
    recorded: "list[Recorded]" = []
    """The model calls of a trace, whose replies come before the script's."""

    @property
    def stored_runs(self) -> Path:
        """The folder that a team is neither given nor shown."""
        return Path(self.out or self.folder)
