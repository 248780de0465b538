"""The files that a case wants in place, as `write` steps."""

import os
from pathlib import Path
from typing import Any

from scrimmage.compat.triagent.draft import Draft
from scrimmage.compat.triagent.shapes import Case, File
from scrimmage.scenario.steps import is_encoding

DATABASE = "${HOME}/.claude/state/tri-agent.db"


class Files:
    def __init__(self, case: Case, draft: Draft, folder: Path) -> None:
        self._case = case
        self._draft = draft
        self._folder = Path(os.path.abspath(folder))

    def of_setup(self) -> list[Any]:
        setup = self._case.setup
        names = [*setup.fixtures, *self._fixtures_of_task()]
        steps = [self._copy(name, f"fixtures/{name.removeprefix('fixtures/')}") for name in names]
        if setup.state.database:
            steps.append(self._copy(setup.state.database, DATABASE))
        return steps + [self.write(file) for file in setup.state.files]

    def write(self, file: File) -> Any:
        if file.source:
            if file.content:
                self._draft.warn(f"{file.path} is copied from its source, so its content is not used")
            return self._copy(file.source, file.path)
        if not is_encoding(file.encoding):
            self._draft.obstacles.append(f"{file.path} cannot be written in {file.encoding}: give it as a fixture")
        return {"write": self._target(file.path) | {"content": file.content, "encoding": file.encoding}}

    def _fixtures_of_task(self) -> list[str]:
        """A task may also name files that it is to create, so one that is not found is no obstacle."""
        files = (self._case.input.task or {}).get("files")
        if not isinstance(files, list):
            return []
        return [name for name in map(str, files) if name.startswith("fixtures/") and self._find(name)]

    def _copy(self, fixture: str, target: str) -> Any:
        source = self._find(fixture)
        if source is None:
            self._draft.obstacles.append(f"the fixture {fixture} is missing")
        return {"name": f"copy {fixture}", "write": self._target(target) | {"source": source}}

    def _target(self, path: str) -> dict[str, Any]:
        return {"path": path, "restore": self._case.teardown.restore_state}

    def _find(self, fixture: str) -> str | None:
        """Its path from the case's folder. A suite keeps fixtures/ beside cases/, in which the folders nest."""
        names = [folder.name for folder in (self._folder, *self._folder.parents)]
        to_the_suite = names.index("cases") + 1 if "cases" in names else 0
        for levels in range(max(2, to_the_suite) + 1):
            for place in ("fixtures", "."):
                path = os.path.normpath(os.path.join(*[".."] * levels, place, fixture))
                if os.path.exists(self._folder / path):
                    return path
        return None
