"""A pipeline in this process, and exchanges that need no connection."""

from scrimmage.exchange.base import Exchange
from scrimmage.exchange.channels import MODEL
from scrimmage.exchange.choices import Choices
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.injector import FaultInjector
from scrimmage.exchange.pipeline import Pipeline
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.spec import read


def pipeline(log, faults=(), hold=None):
    """`faults` are as a scenario writes them. There is no machine for them to strike."""
    injector = FaultInjector(read(list[Fault], list(faults)), Choices(), None, log, Supervisor())
    return Pipeline(inject=injector.inject if faults else None, hold=hold)


class Asking(Exchange, kw_only=True):
    channel = MODEL

    words: list[str] = []

    @property
    def texts(self):
        return self.words
