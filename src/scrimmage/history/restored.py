"""A history as it was before its private values were redacted."""

from typing import Any

from scrimmage.history.history import History
from scrimmage.history.secrets import Secrets

UNTOLD = "it fails on text that is redacted in the stored run"
"""Stands in for the message of a check that fails only on the restored history."""


class RestoredHistory(History):
    """For verdicts only. Text that comes of it may hold a part of a secret, and must not be stored or shown."""

    def __init__(self, stored: History, secrets: Secrets) -> None:
        super().__init__(map(secrets.restored, stored))
        self._stored = stored
        self._secrets = secrets

    def content(self, id: str | None) -> Any:
        return self._secrets.restored(self._stored.content(id))

    def content_list(self, id: str | None) -> list[Any]:
        return self._secrets.restored(self._stored.content_list(id))

    def content_ids(self, id: str | None) -> list[str]:
        return self._stored.content_ids(id)

    def output(self, process: str = "main", stream: str = "stdout") -> str:
        return self._secrets.restored(self._stored.output(process, stream))


def as_stored(history: History) -> History:
    """With its private values redacted."""
    return history._stored if isinstance(history, RestoredHistory) else history
