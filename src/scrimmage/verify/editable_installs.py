"""An interpreter outside the workspace cannot be given a copy, so `verify` may test the original."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from scrimmage.history import Log
from scrimmage.sandbox.virtualenvs import editable_install_of


def warn_of_editable_installs(originals: Iterable[Path], scratch: Path, variables: Mapping[str, str], log: Log) -> None:
    if str(scratch) in variables.get("PYTHONPATH", ""):
        return
    path = variables.get("PATH", "")
    python = shutil.which("python", path=path) or shutil.which("python3", path=path)
    if python is None:
        return
    for original in originals:
        if install := editable_install_of(original, Path(python).absolute()):
            log.warn(
                f"verify may test {original} and not the team's copy, since {install} points there;"
                " put the copy first, as with `env: {PYTHONPATH: '${WORKSPACE}/src'}`"
            )
