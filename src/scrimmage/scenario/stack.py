"""Programs that stay up, and the steps that drive them."""

from scrimmage.scenario.environment import Command
from scrimmage.spec import Spec


class Service(Spec, frozen=True):
    """A program that stays up for the whole run."""

    shorthand = "run"

    run: Command


class Step(Spec, frozen=True):
    """One thing that the driver does."""

    shorthand = "run"

    run: Command
