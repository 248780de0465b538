"""Gives a run its copies of the workspaces, and warns of what still leads outside them.

Many scenarios name no folder to copy, so what copying takes is imported with the first.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from scrimmage.errors import InternalError, reason
from scrimmage.history import Log
from scrimmage.sandbox.parts import Parts
from scrimmage.sandbox.scratch import Scratch, temporary_root
from scrimmage.scenario.model import Scenario
from scrimmage.stack.workspaces import Folders


class Copies:
    """Making one makes the run's folders."""

    def __init__(
        self, scenario: Scenario, scratch: Scratch, folders: Folders, stored_runs: Path, carried: str | None
    ) -> None:
        """`stored_runs` is never copied. `carried` is a kept workspace that stands in for the scenario's."""
        sources = [(None, scenario.workspace), *scenario.workspaces.items()]
        self.originals = {folders[name]: (scenario.folder / path).resolve() for name, path in sources if path}
        """By the path of each copy."""
        self._stored_runs = stored_runs
        self._sandboxed = scenario.isolation == "sandbox"
        self.linked: list[Path] = []
        """The originals of what is linked, and not copied."""
        self._links: dict[str, str] = {}
        """Each link that leads out of the run's folders, by the real path that it leads to."""
        try:
            scratch.create()
            if scenario.workspaces:
                scratch.workspaces.mkdir()
            for copy in folders.values():
                if carried and copy == scratch.workspace:
                    self._copy(carried, copy, respect_gitignore=False)
                elif copy in self.originals:
                    parts = scenario.workspace_parts if copy == scratch.workspace else {}
                    self._copy(self.originals[copy], copy, scenario.respect_gitignore, parts)
                else:
                    copy.mkdir()
            if scratch.workspace in self.originals:
                self._link_packages_above(self.originals[scratch.workspace], scratch.root)
        except OSError as error:
            raise InternalError(f"cannot prepare the workspace in {scratch.root}: {reason(error)}") from None
        self._outward = None
        if self._links:
            from scrimmage.sandbox.outward_links import OutwardLinks

            unwatched = {os.path.realpath(stored_runs), temporary_root(), str(scratch.root)}
            self._outward = OutwardLinks(self._links, unwatched)

    def redirected_variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """An activated virtual environment that lies in a workspace gives way to its copy."""
        if not self.originals:
            return {}
        names = {"PATH", "VIRTUAL_ENV"} & env.keys()
        return {name: os.pathsep.join(map(self._redirected, env[name].split(os.pathsep))) for name in names}

    def warn_of_changes_outside(self, log: Log) -> None:
        if self._outward is None:
            return
        for link, path in self._outward.changes():
            log.warn(f"{path} changed during the run, and the link {link} leads there, out of the copy")

    def _copy(self, source: str | Path, copy: Path, respect_gitignore: bool, parts: Parts | None = None) -> None:
        from scrimmage.sandbox.copying import copy_folder
        from scrimmage.sandbox.listing import Link
        from scrimmage.sandbox.relocation import Relocation

        ways = {}
        if not self._sandboxed:  # The sandbox hides the other copies, and lets nothing be written outside.
            ways = {original: os.path.relpath(other, copy) for other, original in self.originals.items()}
        listing = copy_folder(Relocation(source, copy, ways), self._stored_runs, respect_gitignore, parts)
        for name, item in listing.items():
            if isinstance(item, Link) and item.target == item.path:
                self.linked.append(Path(item.target))
            if isinstance(item, Link) and os.path.isabs(item.target) and not self._sandboxed:
                self._links.setdefault(os.path.realpath(item.target), name)

    def _link_packages_above(self, original: Path, root: Path) -> None:
        """Node looks for them in every folder above a script, and a repository of several projects keeps them there."""
        for folder in original.parents:
            if os.path.isdir(folder / "node_modules"):
                (root / "node_modules").symlink_to(folder / "node_modules")
                self.linked.append(folder / "node_modules")
                return

    def _redirected(self, folder: str) -> str:
        from scrimmage.sandbox.relocation import Relocation

        for copy, original in self.originals.items():
            inside = os.path.isabs(folder) and Relocation(original, copy).name_of(folder)
            is_linked = any(Path(folder).is_relative_to(linked) for linked in self.linked)
            if inside and not is_linked and (copy / inside.removesuffix("/bin") / "pyvenv.cfg").exists():
                return str(copy / inside)
        return folder
