"""Where all that is seen of an import is taken down, and credited to the package that is being imported."""

from __future__ import annotations

from .facts import Fact
from .steps import Step, Unfit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .places import Places


class Witness:
    """Serves one step. It looks while it is entered, and then puts back all that was replaced for it."""

    def __init__(self, step: Step, places: Places) -> None:
        self.step = step
        self.places = places
        self.is_on = False
        self.loading: list[Any] = []
        """The specs of the modules whose import is under way, from the outermost."""
        self.refusals: dict[str, str] = {}
        """The packages that cannot be imported ahead of time, with the reasons."""
        self.at_the_end: list[Callable[[], object]] = []
        self._read: set[object] = set()

    def __enter__(self) -> None:
        self.is_on = True

    def __exit__(self, *error: object) -> None:
        self.is_on = False
        while self.at_the_end:
            self.at_the_end.pop()()

    @property
    def packages(self) -> list[str]:
        """The standard library is not among them, since it acts for whoever imports it."""
        return [spec.name.partition(".")[0] for spec in self.loading if not self.places.is_standard(spec.origin)]

    @property
    def package(self) -> str:
        return "".join(self.packages[-1:])

    def read(self, reader: Callable[[Any], object], subject: object) -> None:
        if (reader, subject) not in self._read:
            self._read.add((reader, subject))
            self.step.facts.append(self.unseen(Fact, reader, subject, self.package))

    def blame(self, packages: list[str], reason: str) -> None:
        """The last of them. Those that import it share its fate, with no reason of their own."""
        *importers, package = packages or [self.step.name.partition(".")[0]]
        self.refusals.setdefault(package, reason)
        for importer in importers:
            self.refusals.setdefault(importer, "")

    def refuse(self, reason: str) -> None:
        """Stops the import before it does what it is about to."""
        self.blame(self.packages, reason)
        raise Unfit(self.package, reason)

    def unseen(self, function: Callable[..., Any], *arguments: Any) -> Any:
        was_on = self.is_on
        self.is_on = False
        try:
            return function(*arguments)
        finally:
            self.is_on = was_on

    def before(self, function: Callable[..., Any], notice: Callable[..., object]) -> Callable[..., Any]:
        """A stand-in that tells `notice` of each call. A package may keep it, so later it just passes calls on."""

        def noticed(*arguments: Any, **options: Any) -> Any:
            if self.is_on:
                self.unseen(notice, *arguments)
            return function(*arguments, **options)

        return noticed

    def replace(self, owner: Any, name: str, stand_in: object) -> None:
        original = getattr(owner, name)
        setattr(owner, name, stand_in)

        def restore() -> None:
            if getattr(owner, name) is stand_in:  # Or else the import has put in its own.
                setattr(owner, name, original)

        self.at_the_end.append(restore)
