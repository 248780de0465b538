"""Which files are installed, and which are the user's own."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

_PACKAGES = ("site-packages", "dist-packages")


class Places:
    def __init__(self, root: str, own: Collection[str]) -> None:
        """`root` stands in for a run's own folder, where nothing counts as installed."""
        self.root = root
        self._library = os.path.dirname(os.__file__)
        packages = [entry for entry in sys.path if entry.endswith(_PACKAGES) and not entry.startswith(root)]
        standard = [entry for entry in sys.path if entry.startswith(self._library) and entry not in packages]
        kinds = {**dict.fromkeys(own, False), **dict.fromkeys(standard + packages, True)}
        # The innermost folder decides, since a project often holds its own environment.
        self._folders = [(f"{folder}/", kinds[folder]) for folder in sorted(kinds, key=len, reverse=True)]
        self._packages = tuple(packages)

    def is_installed(self, path: str) -> bool:
        return next((installed for folder, installed in self._folders if f"{path}/".startswith(folder)), False)

    def is_standard(self, origin: str | None) -> bool:
        if origin is None:
            return False
        return not origin.startswith("/") or (
            origin.startswith(self._library) and not origin.startswith(self._packages)
        )

    def holds(self, spec: Any) -> bool:
        """Whether a module is installed. One that is linked in from a project is not."""
        if not spec.has_location:
            return all(map(self.is_installed, spec.submodule_search_locations or ()))
        if not self.is_installed(spec.origin):
            return False
        return not (os.path.islink(spec.origin) or os.path.islink(os.path.dirname(spec.origin)))
