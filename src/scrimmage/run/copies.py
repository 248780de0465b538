"""Gives a run its copies of the workspaces, and warns of what still leads outside them."""

import os
import shutil
from pathlib import Path

from scrimmage.errors import InternalError
from scrimmage.run.places import Places
from scrimmage.run.stage import Stage
from scrimmage.sandbox.listing import Link
from scrimmage.sandbox.outward_links import OutwardLinks
from scrimmage.sandbox.relocation import Relocation
from scrimmage.sandbox.scratch import copy_folder, temporary_root
from scrimmage.sandbox.virtualenvs import editable_install_of
from scrimmage.stack.steps.failure import reason


class Copies:
    """Making one makes the run's folders."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._originals = _originals(stage)
        self._stored_runs = Path(stage.job.out or stage.job.folder)
        self._sandboxed = stage.scenario.isolation == "sandbox"
        self._links: dict[str, str] = {}
        """Each link that leads out of the run's folders, by the real path that it leads to."""
        with stage.clock.stopped():
            self._make_all()
            unwatched = {os.path.realpath(self._stored_runs), temporary_root(), str(stage.scratch.root)}
            self._outward = OutwardLinks(self._links, unwatched)

    def redirect_variables(self) -> None:
        """An activated virtual environment that lies in a workspace gives way to its copy."""
        env = self._stage.env
        for name in {"PATH", "VIRTUAL_ENV"} & env.keys():
            env[name] = os.pathsep.join(map(self._redirected, env[name].split(os.pathsep)))

    def warn_of_changes_outside(self) -> None:
        for link, path in self._outward.changes():
            self._stage.log.warn(f"{path} changed during the run, and the link {link} leads there, out of the copy")

    def _make_all(self) -> None:
        stage = self._stage
        try:
            stage.scratch.create()
            for name in (None, *stage.scenario.workspaces):
                self._make(Places(stage).workspace(name))
        except OSError as error:
            raise InternalError(f"cannot prepare the workspace in {stage.scratch.root}: {reason(error)}") from None

    def _make(self, copy: Path) -> None:
        stage = self._stage
        carried = stage.job.carry if copy == stage.scratch.workspace else None
        source = carried or self._originals.get(copy)
        copy.parent.mkdir(exist_ok=True)
        if not source:
            copy.mkdir()
            return
        # The sandbox hides the other copies, and lets nothing be written outside.
        others = {} if self._sandboxed else self._originals
        ways = {original: os.path.relpath(other, copy) for other, original in others.items()}
        ignoring = stage.scenario.respect_gitignore and not carried
        listing = copy_folder(Relocation(source, copy, ways), self._stored_runs, ignoring)
        for name, item in listing.items():
            if isinstance(item, Link) and os.path.isabs(item.target) and not self._sandboxed:
                self._links.setdefault(os.path.realpath(item.target), name)

    def _redirected(self, folder: str) -> str:
        for copy, original in self._originals.items():
            inside = os.path.isabs(folder) and Relocation(original, copy).name_of(folder)
            if inside and (copy / inside.removesuffix("/bin") / "pyvenv.cfg").exists():
                return str(copy / inside)
        return folder


def warn_of_editable_install(stage: Stage) -> None:
    """An interpreter outside the workspace cannot be given a copy."""
    if str(stage.scratch.root) in stage.env.get("PYTHONPATH", ""):
        return
    path = stage.env.get("PATH", "")
    for original in _originals(stage).values():
        python = shutil.which("python", path=path) or shutil.which("python3", path=path)
        if python and (install := editable_install_of(original, Path(python).absolute())):
            stage.log.warn(
                f"verify may test {original} and not the team's copy, since {install} points there;"
                " put the copy first, as with `env: {PYTHONPATH: '${WORKSPACE}/src'}`"
            )


def _originals(stage: Stage) -> dict[Path, Path]:
    """By the path of each copy."""
    scenario = stage.scenario
    named = [(None, scenario.workspace), *scenario.workspaces.items()]
    return {Places(stage).workspace(name): (scenario.folder / path).resolve() for name, path in named if path}
