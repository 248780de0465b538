"""That one agent's work gets to another."""

from scrimmage.checks.registry import rule
from scrimmage.history import History, Verdict
from scrimmage.spec import Context, Count, Invalid, Problems, Spec


class Destination(Spec, frozen=True):
    """A file that the team writes, or a host that it sends something to."""

    file: str | None = None
    """Its path in the workspace, or a glob."""
    host: str | None = None
    """Its name, or a glob. A call counts if it changes something there, so a search does not."""

    def problems(self, context: Context) -> Problems:
        if (self.file is None) == (self.host is None):
            yield Invalid("work reaches a file or a host", "give one of them")

    def __str__(self) -> str:
        return self.file or self.host or ""


class Reaches(Spec, frozen=True):
    """The work of `from` gets to `to`, by itself or by way of other agents."""

    hints = {
        **dict.fromkeys(("direct", "via", "through"), "write directly: true, and one rule for each pair"),
        **dict.fromkeys(("agent", "source", "sender"), "did you mean from?"),
        **dict.fromkeys(("target", "receiver"), "did you mean to?"),
    }

    from_: list[str]
    """Agents, by name or glob; or `user`, for what the steps type or send."""
    to: list[str | Destination]
    """Agents, by name or glob; `stdout`; `{file: PATH}`; or `{host: NAME}`."""
    directly: bool = False
    """The words themselves must get there."""
    replies: Count = 1
    """With `directly`: so many of its replies must get there, as when it is asked once for each of several items."""

    def problems(self, context: Context) -> Problems:
        for key, names in (("from", self.from_), ("to", self.to)):
            if not names:
                yield Invalid(f"{key} is empty", "name an agent", [key])
        if self.replies > 1 and not self.directly:
            yield Invalid("replies are counted only where their own words arrive", "add directly: true", ["replies"])
        if "stdout" in self.from_:
            yield Invalid("work comes from an agent, and not from stdout", "swap from and to", ["from"])

    @property
    def names_a_file(self) -> bool:
        return any(isinstance(target, Destination) and target.file for target in self.to)


@rule
def reaches(history: History, settings: Reaches) -> Verdict:
    """The work of the agent `from` gets to the agent `to`, or to `stdout`, by itself or by way of other agents."""
    from scrimmage.checks.reaching import judge_reach  # Every run imports every rule, and few ask for this one.
    from scrimmage.history.flow.places import Place

    def place(target: str | Destination) -> Place:
        if isinstance(target, Destination):
            return Place("file", target.file.removeprefix("./")) if target.file else Place("outside", str(target))
        return Place("stdout") if target == "stdout" else Place("agent", target)

    return judge_reach(history, settings.from_, list(map(place, settings.to)), settings.directly, settings.replies)
