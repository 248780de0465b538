"""The variables of a run as they stand now."""

from collections.abc import Iterator, Mapping


class Variables(Mapping[str, str]):
    """The team's environment, which is fixed before anything starts, and on top of it what steps have set since.

    Steps set `TURN` and `ITEM`, and what they keep of a reply. Later steps, commands and the script read them.
    Only the steps' driver is given this class. All other parts take a `Mapping`, and read it when they need a value.
    """

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._values = dict(environment)

    def set(self, values: Mapping[str, str]) -> None:
        self._values |= values

    def __getitem__(self, name: str) -> str:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
