"""Requests that came to the run's port without its secret."""

import re

from scrimmage.history import Log
from scrimmage.history.payloads.run import ObservedWarning
from scrimmage.wire.routes import provider_at

_ANOTHER_RUNS = re.compile(r"/[0-9a-f]{24}/")


def report_strays(paths: list[str], log: Log) -> None:
    """Any process can reach the port, so only a route of a provider whose clients drop a URL's path fails the run."""
    needed = [path for path in paths if not _ANOTHER_RUNS.match(path) and provider_at(path)]
    path = log.secrets.cut((needed or paths)[0], 200)
    message = f"the request to {path} lacks the run's secret: its client dropped the path of the base URL"
    if needed:
        log.fail("script", message)
    else:
        log.write(ObservedWarning(message, turned_away=True))
