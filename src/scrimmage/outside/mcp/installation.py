"""Puts shims where a team will start them in place of its MCP servers."""

import os
import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from shutil import which

from scrimmage.scenario.mcp import program_name

_OWN = Path(__file__).parent


class Installation:
    def __init__(self, folder: Path, commands: Iterable[str], takes_any: bool) -> None:
        """`folder` is that of the preloads. With `takes_any`, they lead every server that a client starts to a shim."""
        self._commands = {os.path.basename(command) for command in commands}
        self._bin = folder / "bin"
        self._for_preloads = folder / "shims"
        self._for_preloads.mkdir()  # Already now, since a warm parent loads the preloads before the shims are written.
        self._takes_any = takes_any
        if takes_any:  # A program that finds docker on PATH may choose it for other work too.
            self._commands |= {"npx", "uvx", *filter(which, ["docker"])}

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        return {"PATH": f"{self._bin}{os.pathsep}{env.get('PATH', os.defpath)}"}

    def write(self, port: int, secret: str) -> None:
        """Each shim carries its own address, since clients pass a server little more than PATH."""
        shim = [os.path.realpath(sys.executable), "-IS", str(_OWN / "shim.py"), str(port), str(self._bin)]
        for command in self._commands:
            _script(self._bin / command, secret, [*shim, command])
            _script(self._for_preloads / program_name(command), secret, shim)  # They say which program it was.
        if self._takes_any:
            _script(self._for_preloads / ".server", secret, ["/usr/bin/env", "SCRIMMAGE_SHIM_SERVER=1", *shim])


def _script(file: Path, secret: str, words: list[str]) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(os.fsencode(f'#!/bin/sh\nSCRIMMAGE_SHIM={secret} exec {shlex.join(words)} "$@"\n'))
    file.chmod(0o700)
