"""Finds out just how a command would start its program, by having it start a stand-in that does nothing.

So the real shell expands the words, and the real `uv run` chooses the environment.
"""

import asyncio
import fcntl
import os
import re
import shlex
import socket
import struct
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct

from scrimmage.sandbox.launcher import Launcher, Stdio
from scrimmage.scenario.environment import Command, expand
from scrimmage.warm.launch import Cold

_STAND_IN = ["/bin/sh", "-c", "echo; read _", "scrimmage-probe"]
_NS_GET_USERNS = 0xB701
_CREDENTIALS = struct.Struct("iII")

_WORD = r"""(?:[^\s'"\\;&|<>()`#]|\\.|'[^']*'|"(?:[^"\\`]|\\.)*")++"""
_GAP = r"(?:[ \t]|\\\n)+"
_ASSIGNMENT = rf"[A-Za-z_]\w*=(?:{_WORD})?"
_PREPARATION = rf"(?:cd{_GAP}{_WORD}|export(?:{_GAP}{_ASSIGNMENT})+|\.{_GAP}{_WORD}(?<=activate|ctivate\"))"
_UV_OPTION = rf"-q|--(?:quiet|frozen|locked|offline|active|no-sync|no-project)|--(?:project|directory)[= ]{_WORD}"
_RUNNER = rf"env(?:{_GAP}{_ASSIGNMENT})*|uv{_GAP}run(?:{_GAP}(?:{_UV_OPTION}))*|poetry{_GAP}run"
_SIMPLE = re.compile(
    rf"\s*(?P<before>(?:{_PREPARATION}(?:{_GAP})?&&\s*)*(?:{_ASSIGNMENT}{_GAP})*+(?:exec{_GAP})?(?:(?:{_RUNNER}){_GAP})?+)"
    rf"(?P<program>(?!-|{_ASSIGNMENT}){_WORD}(?:{_GAP}{_WORD})*)\s*"
)


class Probed(Struct, frozen=True):
    words: list[str]
    cwd: str
    env: dict[str, str]
    namespaces: list[int]
    """Descriptors of those that it has in a sandbox, in the order in which to join them."""


def with_stand_in(command: Command, variables: Mapping[str, str]) -> list[str]:
    """The arguments that start the stand-in, with the program's own words for its arguments."""
    if not isinstance(command, str):
        words = [expand(word, variables) for word in command]
        match = _SIMPLE.fullmatch(shlex.join(words)) if words[0] in ("env", "uv", "poetry") else None
        before = len(shlex.split(match["before"])) if match else 0
        return [*words[:before], *_STAND_IN, *words[before:]]
    match = _SIMPLE.fullmatch(command)
    if not match or "$(" in command:
        raise Cold("`run` is more than one plain command; move the rest to `setup`, or into the program")
    return ["/bin/sh", "-c", f"{match['before']}{shlex.join(_STAND_IN)} {match['program']}"]


async def probe(
    launcher: Launcher, arguments: list[str], cwd: Path, env: Mapping[str, str], opened: ExitStack
) -> Probed:
    """The descriptors stay open as long as `opened`."""
    ours, theirs = socket.socketpair()
    with ours:
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)  # The kernel then tells its pid as we see it.
        ours.setblocking(False)
        with theirs, open(os.devnull, "wb") as nowhere:
            launcher.launch(arguments, cwd, env, Stdio(theirs.fileno(), theirs.fileno(), nowhere.fileno()))
        await _readable(ours)
        said, extras, _, _ = ours.recvmsg(2, socket.CMSG_SPACE(_CREDENTIALS.size))
        if said != b"\n":
            raise Cold("`run` fails or prints before it comes to the program")
        process = Path("/proc", str(_CREDENTIALS.unpack(extras[0][2])[0]))
        words = _parts(process / "cmdline")[len(_STAND_IN) :]
        variables = dict(entry.split("=", 1) for entry in _parts(process / "environ"))
        probed = Probed(words, os.readlink(process / "cwd"), variables, _namespaces(process, opened))
        ours.shutdown(socket.SHUT_WR)
        await _readable(ours)
    if not words:
        raise Cold("`run` names no program")
    return probed


async def _readable(channel: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    ready = asyncio.Event()
    loop.add_reader(channel.fileno(), ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(channel.fileno())


def _parts(file: Path) -> list[str]:
    return os.fsdecode(file.read_bytes()).split("\0")[:-1]


def _namespaces(process: Path, opened: ExitStack) -> list[int]:
    descriptors = []
    for kind in ("pid", "ipc", "net", "mnt", "user"):
        if os.readlink(process / "ns" / kind) != os.readlink(f"/proc/self/ns/{kind}"):
            descriptors.append(os.open(process / "ns" / kind, os.O_RDONLY))
            opened.callback(os.close, descriptors[-1])
    if descriptors:  # Only the user namespace that owns the first of them gives the right to join them.
        descriptors.insert(0, fcntl.ioctl(descriptors[0], _NS_GET_USERNS))
        opened.callback(os.close, descriptors[0])
    return descriptors
