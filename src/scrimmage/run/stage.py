"""What the parts of the boundary share."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from scrimmage.exchange.point import Gate, Point
from scrimmage.history import Log
from scrimmage.run.job import Job
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.processes import ProcessTree
from scrimmage.sandbox.scratch import Scratch
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.web import Site

if TYPE_CHECKING:
    from scrimmage.models.call import Layer

T = TypeVar("T")


class Stage:
    def __init__(
        self,
        job: Job,
        log: Log,
        supervisor: Supervisor,
        clock: Clock,
        drain: Callable[[], None],
        tree: ProcessTree,
        site: Site,
        env: Mapping[str, str],
        scratch: Scratch,
        tokens: Mapping[str, str],
    ) -> None:
        self.job, self.scenario, self.log, self.supervisor, self.clock = job, job.scenario, log, supervisor, clock
        self.drain, self.tree, self.site, self.env, self.scratch, self.tokens = drain, tree, site, env, scratch, tokens
        self.gates: list[Gate] = []
        self.layers: list[Layer] = []
        self._provided: dict[type, Any] = {}

    def provide(self, thing: object) -> None:
        self._provided[type(thing)] = thing

    def find(self, kind: type[T]) -> T | None:
        return self._provided.get(kind)

    async def release(self, point: Point) -> None:
        for gate in self.gates:
            await gate(point)
        self.drain()
