"""What a command needs in order to start, wherever that is installed: its programs, their environments, its scripts.

Only code is followed. A command that names some other file in the user's home does not get to see it.
"""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from shutil import which

SOURCES = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh")
SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH")
ENVIRONMENTS = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "PYTHONHOME", "PYTHONUSERBASE")
VARIABLE = re.compile(r"\$\{?(\w+)(?::?-([^}]*))?\}?")

_ALWAYS = ("python", "python3", "node")
"""A team may start these without the scenario's saying so."""
_CHANGES_FOLDER = ("cd", "--project", "--directory", "--prefix")
_ABSOLUTE = re.compile(r"""(?<=["'])/[^"'\n]+(?=["'])|(?<![\w/.$}])/[\w.+@/-]+""")
_NAMES_PATHS = re.compile(r".*\.(pth|egg-link)|_+editable.*\.py")
_SCRIPT_HEAD = 2048
_MOST_NEIGHBOURS = 200


class Needs:
    def __init__(self, variables: Mapping[str, str], workspace: Path, covered: Collection[Path]) -> None:
        """A folder in `covered`, such as the home, is never needed whole."""
        self.paths: set[Path] = set()
        """As they are named, so each may lead through links."""
        self._variables = variables
        self._starts = [workspace]
        self._covered = covered
        self._programs: set[Path] = set()
        self.environments: set[Path] = set()
        for name, value in variables.items():
            self._variable(name, value)
        self.add_command(list(_ALWAYS))

    def add_command(self, command: str | list[str]) -> None:
        words = list(self._words(command))
        for before, word in pairwise(["", *words]):
            name, assigns, value = word.partition("=")
            if assigns:
                self._variable(name, value)
                before = name
                word = value
            if before in _CHANGES_FOLDER:
                self._starts.append(self._starts[-1] / word)
            if "/" not in word and (found := which(word, path=self._variables.get("PATH", ""))):
                self._program(Path(found).absolute())
            for start in self._starts:
                self._named(start / word)
        if {"uv", "poetry", "npm"} & {os.path.basename(word) for word in words}:
            for start in self._starts:
                self._project(start)

    def add_folder(self, folder: Path) -> None:
        """One that code is loaded from."""
        if folder.resolve() in self._covered:
            self.paths.update(modules_in(folder))
            return
        self.paths.add(folder)
        if folder.name == "node_modules":
            scopes = [entry for entry in _entries(folder) if entry.name.startswith("@")]
            for holder in (folder, *scopes):
                self.paths.update(Path(entry) for entry in _entries(holder) if entry.is_symlink())
        elif os.path.exists(folder / "pyvenv.cfg"):
            self._environment(folder)

    def _words(self, command: str | list[str]) -> Iterator[str]:
        if isinstance(command, str):
            lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            command = []
            with suppress(ValueError):  # The shell will say what is wrong with it.
                command.extend(lexer)
        for before, word in pairwise(["", *command]):
            if re.fullmatch(r"-l?c", before):
                yield from self._words(word)
            elif word and "\0" not in word:
                yield VARIABLE.sub(lambda found: self._variables.get(found[1]) or found[2] or "", word)

    def _variable(self, name: str, value: str) -> None:
        if name in SEARCH_PATHS:
            for folder in filter(None, value.split(os.pathsep)):
                self.add_folder(self._starts[-1] / folder)
        elif name in ENVIRONMENTS and value:
            self._environment(self._starts[-1] / value)
        elif name == "UV_PROJECT":
            self._project(self._starts[-1] / value)
        elif value.startswith("/") and _is_program(Path(value)):
            self._program(Path(value))

    def _named(self, path: Path) -> None:
        if path.suffix in SOURCES and os.path.isfile(path):
            self._script(path)
        if _is_program(path):
            self._program(path)
        elif path.name == "activate":
            self._environment(path.parent.parent)

    def _script(self, path: Path) -> None:
        self.paths.add(path)
        folder = path.resolve().parent
        self.add_folder(folder)
        if path.suffix not in (".py", ".sh"):
            for parent in (folder, *folder.parents):
                self.paths.add(parent / "package.json")
                self.add_folder(parent / "node_modules")

    def _project(self, folder: Path) -> None:
        if any(os.path.exists(folder / name) for name in ("pyproject.toml", "package.json")):
            self.add_folder(folder)
            self.add_folder(folder / ".venv")

    def _program(self, path: Path) -> None:
        if path in self._programs:
            return
        self._programs.add(path)
        self.paths.add(path)
        if path.parent.name == "bin":
            self._environment(path.parent.parent)
        if path.is_symlink():
            self._named(path.parent.resolve() / path.readlink())
            return
        head = _text(path, _SCRIPT_HEAD)
        if head.startswith("#!"):  # A wrapper names the real program on a later line.
            self.add_command(head[2:].partition("\n")[0].split())
            for named in map(Path, _ABSOLUTE.findall(head)):
                if _is_program(named):
                    self._program(named)
            if "node_modules" in path.parts:
                self._script(path)

    def _environment(self, prefix: Path) -> None:
        """A virtual environment, or an installation such as conda's or nvm's."""
        if prefix in self.environments or not os.path.isdir(prefix / "lib"):
            return
        self.environments.add(prefix)
        holds_more = prefix.name == ".local" or prefix.resolve() in self._covered
        self.paths.update([prefix / "bin", prefix / "lib"] if holds_more else [prefix])
        if _is_program(prefix / "bin/python"):
            self._program(prefix / "bin/python")
        if base := re.search(r"^home *= *(/.*)", _text(prefix / "pyvenv.cfg"), re.MULTILINE):
            self._environment(Path(base[1].strip()).parent)
        for packages in prefix.glob("lib/*/site-packages"):
            self._site(packages)

    def _site(self, packages: Path) -> None:
        with suppress(OSError):
            links, named = _leading_out_of(packages, packages.stat().st_mtime_ns)
            self.paths.update(links)
            for path in named:
                self._editable(path)

    def _editable(self, path: Path) -> None:
        if os.path.isfile(f"{path}.py"):
            self.paths.add(Path(f"{path}.py"))
        if path not in self.paths and os.path.exists(path):
            self.add_folder(path)
            if path.name == "site-packages" and path in self.paths:
                self._site(path)


@lru_cache(maxsize=32)
def _leading_out_of(packages: Path, changed: int) -> tuple[list[Path], list[Path]]:
    """Its links, and the paths that its files name. Any installation gives it a new time, `changed`."""
    entries = _entries(packages)
    named = []
    for entry in entries:
        if _NAMES_PATHS.fullmatch(entry.name):
            text = _text(Path(entry))
            lines = [] if entry.name.endswith(".py") else text.splitlines()
            named += [packages / name.strip() for name in [*lines, *_ABSOLUTE.findall(text)] if name]
    return [Path(entry) for entry in entries if entry.is_symlink()], named


def modules_in(folder: Path) -> list[Path]:
    """What a script in this folder can import from beside it."""
    visible = (Path(entry) for entry in _entries(folder) if not entry.name.startswith("."))
    modules = [path for path in visible if path.suffix in SOURCES or os.path.isfile(path / "__init__.py")]
    return sorted(modules)[:_MOST_NEIGHBOURS]


def _is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _entries(folder: os.PathLike[str]) -> Iterable[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return list(entries)
    return []


def _text(path: Path, size: int = -1) -> str:
    with suppress(OSError), open(path, "rb") as file:
        return os.fsdecode(file.read(size)).replace("\0", "")
    return ""
