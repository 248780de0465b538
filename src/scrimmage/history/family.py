"""Which family an agent's model belongs to. The board and the rules both go by this."""

from functools import cache

from msgspec import Struct

from scrimmage.history.models import vendor


class Family(Struct, frozen=True):
    name: str
    """In lower case."""
    vendor: str
    """The vendor that the name stands for, or else the name."""
    declared: bool
    """Whether the scenario or the agent says so, as against its being inferred from a name."""

    def shared_with(self, other: "Family") -> str | None:
        """The family, if the two are one. Beside a vendor that was inferred, `family: claude` means anthropic."""
        if self.declared and other.declared:
            return self.name if self.name == other.name else None
        return self.vendor if self.vendor == other.vendor else None


@cache
def family_of(declared: str | None, model: str | None, backend: str | None) -> Family | None:
    """The declared one, or else the vendor of the model or, where no model is known, of the backend."""
    if declared:
        name = declared.casefold()
        return Family(name, vendor(name) or name, declared=True)
    inferred = vendor(model or backend or "")
    return Family(inferred, inferred, declared=False) if inferred else None
