"""The variables of a run as they stand now."""


class Variables(dict[str, str]):
    """The team's environment, which is fixed before anything starts, and on top of it what steps have set since.

    Steps set `TURN` and `ITEM`, and what they keep of a reply. Later steps, commands and the script read them.
    Only the steps' driver is given this class. All other parts take a `Mapping`, and read it when they need a value.
    """
