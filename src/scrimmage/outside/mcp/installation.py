"""Puts shims where a team will start them in place of its MCP servers."""

import os
import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from scrimmage.scenario.mcp import program_name

_OWN = Path(__file__).parent


class Installation:
    def __init__(self, folder: Path, commands: Iterable[str]) -> None:
        """`folder` is that of the preloads."""
        self._commands = {os.path.basename(command) for command in commands}
        self._bin = folder / "bin"
        self._for_preloads = folder / "shims"
        self._for_preloads.mkdir()  # Already now, since a warm parent loads the preloads before the shims are written.

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        return {"PATH": f"{self._bin}{os.pathsep}{env.get('PATH', os.defpath)}"}

    def write(self, port: int, secret: str) -> None:
        """Each shim carries its own address, since clients pass a server little more than PATH."""
        shim = [os.path.realpath(sys.executable), "-IS", str(_OWN / "shim.py"), str(port), str(self._bin)]
        for command in self._commands:
            _script(self._bin / command, secret, [*shim, command])
            _script(self._for_preloads / program_name(command), secret, shim)  # They say which program it was.


def _script(file: Path, secret: str, words: list[str]) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(os.fsencode(f'#!/bin/sh\nSCRIMMAGE_SHIM={secret} exec {shlex.join(words)} "$@"\n'))
    file.chmod(0o700)
