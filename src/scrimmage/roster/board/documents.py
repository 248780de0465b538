"""Texts that the team shares."""

from typing import Any

from scrimmage.history.payloads.board import DocumentWritten
from scrimmage.roster.board.audit import Audit
from scrimmage.roster.board.refusals import no_such


class Documents:
    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self._documents: dict[str, tuple[int, str]] = {}

    def list_documents(self, agent: str) -> dict[str, Any]:
        """The names of the shared documents."""
        return {"documents": list(self._documents)}

    def read_document(self, agent: str, name: str) -> dict[str, Any]:
        """A shared document's text and version."""
        if name not in self._documents:
            raise no_such("document", name, self._documents)
        version, text = self._documents[name]
        return {"name": name, "version": version, "text": text}

    def write_document(
        self, agent: str, name: str, text: str, append: bool = False, version: int | None = None
    ) -> dict[str, Any]:
        """Replace or append to a shared document. With `version`, only if nobody has written since you read it."""
        current, before = self._documents.get(name, (0, ""))
        if version not in (None, current):
            self._audit.forbid(f"{name} is at version {current}, not {version}; read it again")
        after = before + text if append else text
        self._documents[name] = current + 1, after
        self._audit.record(DocumentWritten(name, current + 1, text, append), agent)
        return {"name": name, "version": current + 1}
