"""Reads a command as a start of Python: which interpreter, with which flags, on what."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from shutil import which
from typing import Literal

from msgspec import Struct

START = str(Path(__file__).with_name("inside") / "start.py")

_PYTHON = re.compile(r"python(3(\.\d+)?)?")
_FLAGS = re.compile(r"-(?P<plain>[bBEIOPqRsSu]*)((?P<option>[WXmc])(?P<value>.*))?", re.DOTALL)
_READ_AT_THE_START = re.compile(
    r"(PYTHON|LD_|LC_|LANG|TZ$|MALLOC_|OPENSSL_|OMP_|OPENBLAS_|MKL_|NPY_|CUDA_|RUST_|RAYON_|GRPC_|TOKENIZERS_)"
)
"""By the interpreter or by compiled libraries, where no watch sees it."""


class Cold(Exception):
    """Why a run cannot start warm, and what would help."""


class Launch(Struct, frozen=True):
    words: list[str]
    """As `ps` shows them."""
    interpreter: list[str]
    """With its flags."""
    form: Literal["script", "-m", "-c"]
    target: str
    arguments: list[str]
    cwd: str
    env: dict[str, str]
    on_terminal: bool = False

    def refuse_unless_like(self, other: "Launch") -> None:
        """Only what a fork can be given afterwards may differ."""
        if any(getattr(self, field) != getattr(other, field) for field in ("interpreter", "form", "target", "cwd")):
            raise Cold("the program, or the folder that it starts in, is not the same in every run")
        for name in {*self.env, *other.env}:
            if _READ_AT_THE_START.match(name) and self.env.get(name) != other.env.get(name):
                raise Cold(f"{name} is read as Python starts, and is not the same in every run")


def read_launch(words: list[str], cwd: str, env: dict[str, str]) -> Launch:
    program = _found(words[0], cwd, env)
    if not _PYTHON.fullmatch(os.path.basename(program)):
        words = [*_shebang(program), words[0] if "/" in words[0] else program, *words[1:]]
        program = _found(words[0], cwd, env)

    interpreter = [program]
    rest = words[1:]
    form: Literal["script", "-m", "-c"] = "script"
    while form == "script" and rest and rest[0].startswith("-"):
        word = rest.pop(0)
        flags = _FLAGS.fullmatch(word)
        if not flags or word == "-":
            raise Cold(f"Python's option {word} is not supported")
        if flags["plain"]:
            interpreter.append(f"-{flags['plain']}")
        if flags["value"]:
            rest.insert(0, flags["value"])
        if flags["option"] in ("W", "X") and rest:
            interpreter += [f"-{flags['option']}", rest.pop(0)]
        elif flags["option"]:
            form = "-m" if flags["option"] == "m" else "-c"
    if "importtime" in interpreter or env.keys() & {"PYTHONPROFILEIMPORTTIME", "PYTHONVERBOSE", "PYTHONINSPECT"}:
        raise Cold("Python is asked to report its imports, or to prompt")
    if not rest or (form == "script" and not _is_source(os.path.join(cwd, rest[0]))):
        raise Cold("Python is given no source file and no module; name one, or use -m")
    return Launch(words, interpreter, form, rest[0], rest[1:], cwd, env)


def _found(name: str, cwd: str, env: Mapping[str, str]) -> str:
    if "/" in name:
        path = which(os.path.normpath(os.path.join(cwd, name)))
    else:
        folders = [os.path.join(cwd, folder) for folder in env.get("PATH", os.defpath).split(os.pathsep)]
        path = which(name, path=os.pathsep.join(folders))
    if path is None:
        raise Cold(f"{name} is no program that can be found")
    return path


def _shebang(script: str) -> list[str]:
    """The words that the system puts before a Python script's own."""
    head = _head(script).partition(b"\n")[0]
    words = os.fsdecode(head[2:]).split() if head.startswith(b"#!") else []
    if words and os.path.basename(words[0]) == "env":
        words = words[2:] if words[1:2] == ["-S"] else words[1:]
    if not (words and _PYTHON.fullmatch(os.path.basename(words[0]))):
        raise Cold(f"{os.path.basename(script)} is not Python, nor a script whose #! line names Python")
    return words


def _is_source(path: str) -> bool:
    import zipfile

    return os.path.isfile(path) and not path.endswith(".pyc") and not zipfile.is_zipfile(path)


def _head(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(256)
    except OSError:
        return b""
