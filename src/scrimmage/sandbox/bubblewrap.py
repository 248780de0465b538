"""The commands that make a sandbox, and that run a program inside it.

One bubblewrap makes the namespaces that a run's processes share, so that they can signal and call each other. Each
program joins them by nsenter, and a second bubblewrap takes away its privileges and the other workspaces.
"""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from shutil import which

from scrimmage.errors import UsageError

_SOCKET_FOLDERS = ("/run", "/var/tmp", "/var/run")
"""A socket can be used even on a read-only disk, and those of Docker and the desktop lead straight out."""
_FOLDER = ["--dir"]
_MOST_STEPS = 1000
"""Links may form a ring."""


def _program(name: str, package: str) -> str:
    if sys.platform != "linux":
        raise UsageError("isolation: sandbox needs Linux")
    if path := which(name):
        return path
    raise UsageError(f"isolation: sandbox needs {name}, which is not on PATH; install {package}")


def covered(scratch: Path) -> set[Path]:
    """The folders that look empty from inside: the user's home, and those that hold other runs or sockets."""
    import pwd

    folders = [os.environ.get("HOME") or "/", str(scratch.parent), "/tmp", *_SOCKET_FOLDERS]
    with suppress(KeyError):
        folders.append(pwd.getpwuid(os.getuid()).pw_dir)
    paths = {Path(folder).resolve() for folder in folders}
    return {path for path in paths if path.is_dir()} - {Path("/")}


def toolchain(path_variable: str) -> set[Path]:
    """What programs need in order to run: the folders on PATH, their installations, and this Python."""
    needed = {Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[1]}
    for folder in (Path(entry) for entry in path_variable.split(os.pathsep) if os.path.isabs(entry)):
        parent = folder.parent
        installation = folder.name in (".bin", "shims") or ((parent / "lib").is_dir() and parent.name != ".local")
        needed.add(folder)
        if installation:
            needed.add(parent)
    return {path for path in needed | {path.resolve() for path in needed} if path.is_dir()}


def mounts(
    scratch: Path,
    tmp: Path | None,
    shown: Iterable[Path],
    hidden: Iterable[Path],
    replaced: Mapping[Path, Path],
    network: bool,
) -> list[str]:
    """The host read-only, and `scratch` writable. `shown` is visible even inside the home; `hidden` never is."""
    covers = covered(scratch)
    ways = {cover: ["--tmpfs"] for cover in covers}
    if tmp:
        ways[Path("/tmp")] = ["--bind", str(tmp)]
    if network:
        shown = [*shown, Path("/etc/resolv.conf").resolve()]
    passed: dict[Path, list[str]] = {}
    for path in [_followed(path, passed) for path in shown]:
        if path not in covers and covers.intersection(path.parents) and not path.is_relative_to(scratch):
            ways[path] = ["--ro-bind-try", str(path)]
    ways |= {path: ["--tmpfs"] for path in hidden if path not in ways} | {scratch: ["--bind", str(scratch)]}
    ways |= {path: ["--ro-bind", str(other)] for path, other in replaced.items()}
    for path, way in passed.items():
        ways.setdefault(path, way)
    for path in sorted(ways):  # Each mount takes a while, and what lies in a folder that is shown is there already.
        around = next((ways[parent] for parent in path.parents if ways.get(parent, _FOLDER) != _FOLDER), None)
        is_in_the_open = around is None or around[0] == "--ro-bind-try" or path.is_relative_to(scratch)
        if ways[path][0] in ("--ro-bind-try", "--symlink", "--dir") and is_in_the_open:
            del ways[path]
    options = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for path in sorted(ways):  # A folder before what is inside it.
        options += [*ways[path], str(path)]
    return options


def _followed(path: Path, passed: dict[Path, list[str]]) -> Path:
    """Where a path really leads. `passed` gets the way to make each link and folder without which it would not."""
    real = Path("/")
    steps = list(path.absolute().parts[1:])
    for _ in range(_MOST_STEPS):
        if not steps:
            break
        step = steps.pop(0)
        if step == "..":
            if os.path.isdir(real):
                passed[real] = _FOLDER
            real = real.parent
        elif os.path.islink(real / step):
            target = os.readlink(real / step)
            passed[real / step] = ["--symlink", target]
            steps[:0] = Path(target).parts
        else:
            real /= step
    return real if os.path.exists(path) else Path("/")


def trial() -> list[str]:
    """Succeeds where a sandbox can be made: it nests one user namespace in another, as `entry` does."""
    bwrap = _program("bwrap", "bubblewrap")
    _program("nsenter", "util-linux")
    outer = [bwrap, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-net", "--uid", "0", "--gid", "0"]
    outer += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--cap-add", "ALL"]
    return [*outer, "--", bwrap, "--unshare-user", "--dev-bind", "/", "/", "--", "/bin/sh", "-c", ":"]


def unavailable(complaint: bytes) -> UsageError:
    said = complaint.decode(errors="replace").strip() or "bubblewrap ended without a word"
    return UsageError(f"isolation: sandbox is not available here ({said}); it needs unprivileged user namespaces")


def holder(view: Sequence[str], network: bool) -> list[str]:
    """`view` is what `mounts` gives."""
    command = [_program("bwrap", "bubblewrap"), "--unshare-user", "--unshare-pid", "--unshare-ipc", "--as-pid-1"]
    if not network:
        command.append("--unshare-net")
    # As root of the new user namespace, since otherwise bubblewrap nests a second one that nsenter cannot come through.
    command += ["--uid", "0", "--gid", "0", "--die-with-parent", *view]
    init = [os.path.realpath(sys.executable), "-IS", str(Path(__file__).with_name("init_process.py"))]
    return [*command, "--chdir", "/", "--", *init]


def confinement(view: Sequence[str], network: bool) -> list[str]:
    """For a warm parent. It keeps the host's pids, since a process can only join a pid namespace below its own."""
    command = [_program("bwrap", "bubblewrap"), "--unshare-user", "--unshare-ipc", "--cap-drop", "ALL"]
    if not network:
        command.append("--unshare-net")
    return [*command, "--die-with-parent", *view, "--"]


def nesting(pid: int) -> list[str]:
    """What goes before a `holder`, to make its user namespace below that of this process, which may then join it."""
    return [_program("nsenter", "util-linux"), f"--target={pid}", "--user", "--preserve-credentials", "--"]


def entry(first_pid: int, cwd: Path, hidden: Sequence[Path], copies: Mapping[Path, Path], network: bool) -> list[str]:
    """What goes before a program's own arguments. In place of each folder in `copies` it sees the copy."""
    command = [_program("nsenter", "util-linux"), f"--target={first_pid}", "--preserve-credentials"]
    command += ["--user", "--mount", "--pid", "--ipc"]
    if not network:
        command.append("--net")
    command.append("--")
    # A user namespace of its own also keeps it out of /proc/PID/root of the programs in other workspaces.
    command += [_program("bwrap", "bubblewrap"), "--unshare-user", "--uid", str(os.getuid()), "--gid", str(os.getgid())]
    command += ["--cap-drop", "ALL", "--dev-bind", "/", "/"]
    for folder, copy in copies.items():
        command += ["--bind", str(copy), str(folder)]
    for folder in hidden:
        command += ["--tmpfs", str(folder)]
        if cwd.parent == folder:  # Its own workspace lies among hidden ones.
            command += ["--bind", str(cwd), str(cwd)]
        command += ["--remount-ro", str(folder)]
    return [*command, "--chdir", str(cwd), "--"]
