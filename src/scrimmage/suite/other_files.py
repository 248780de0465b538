"""The project's scenario files that a command was not given."""

import os
from collections.abc import Sequence
from pathlib import Path

from scrimmage.scenario.discovery import scenario_files
from scrimmage.scenario.load import Test
from scrimmage.spec import Node


class OtherFiles:
    """A folder is scanned once, when first asked for. Files are only parsed: loading would run their Python rules."""

    def __init__(self, found: Sequence[Test]) -> None:
        self._found = found
        self._by_folder: dict[Path, dict[Path, list[Node]]] = {}

    def under(self, folder: Path) -> dict[Path, list[Node]]:
        """Each file with its documents."""
        if folder not in self._by_folder:
            given = set(map(os.path.realpath, {test.file for test in self._found}))
            files = scenario_files([folder], [])
            self._by_folder[folder] = {file: nodes for file, nodes in files if os.path.realpath(file) not in given}
        return self._by_folder[folder]
