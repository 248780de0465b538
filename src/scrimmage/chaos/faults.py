"""What can be broken on purpose."""

from scrimmage.spec import Spec


class Fault(Spec, frozen=True):
    """One planned fault."""

    do: str
