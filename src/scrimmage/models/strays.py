"""Requests that came to the run's port without its secret."""

import re

from scrimmage.history import Log
from scrimmage.history.payloads.run import ObservedWarning
from scrimmage.wire.routes import route_of

_ANOTHER_RUNS = re.compile(r"/[0-9a-f]{24}/")
_EMBEDDING = re.compile("embed", re.IGNORECASE)


def report_strays(paths: list[str], log: Log) -> None:
    """Any process can reach the port, so only what looks like a team's request to a model fails the run."""
    needed = [path for path in paths if not _ANOTHER_RUNS.match(path) and (route_of(path) or _EMBEDDING.search(path))]
    path = log.secrets.cut((needed or paths)[0], 200)
    message = f"the request to {path} lacks the run's secret: its client dropped the path of the base URL"
    if needed:
        log.fail("script", message)
    else:
        log.write(ObservedWarning(message, turned_away=True))
