"""`scrimmage doctor`: which of the programs and extras that scenarios can use are here."""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

from msgspec import Struct, to_builtins

from scrimmage import __version__
from scrimmage.agent.shell import wait_or_kill
from scrimmage.cli import PASSED
from scrimmage.roster.backends import CODING_AGENTS, backend_class
from scrimmage.text.terminal import printable

FORMAT = 1
PROGRAMS = {
    "bwrap": ("--version", "isolation: sandbox, and the built-in agent's shell"),
    "redis-server": ("--version", "services that need Redis"),
    "tmux": ("-V", "--tmux"),
}
EXTRAS = {
    "dask": ("distributed", "runs on several machines"),
    "plots": ("matplotlib", "plots"),
    "similar": ("onnxruntime", "grouping flags by meaning"),
}


class Finding(Struct):
    name: str
    purpose: str
    status: str = "missing"
    """ok, untested, broken or missing."""
    version: str | None = None
    path: str | None = None
    note: str = ""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--timeout", metavar="SECONDS", type=float, default=30, help="for each program to answer")


def main(options: argparse.Namespace) -> int:
    with ThreadPoolExecutor() as pool:
        probes = [pool.submit(_coding_agent, name, options.timeout) for name in CODING_AGENTS]
        probes += [pool.submit(_program, name, *rest, options.timeout) for name, rest in PROGRAMS.items()]
    findings = [*(probe.result() for probe in probes), *(_extra(name, *rest) for name, rest in EXTRAS.items())]
    if options.json:
        about = {"format": FORMAT, "version": __version__, "python": platform.python_version()}
        print(json.dumps(about | {"findings": to_builtins(findings)}))
        return PASSED
    print(f"scrimmage {__version__} on Python {platform.python_version()}. All of these are optional.\n")
    for found in findings:
        purpose = f"for {found.purpose}" if found.status == "missing" else ""
        detail = "; ".join(filter(None, [found.path, purpose, found.note]))
        print(printable(f"{found.name:<19}{found.status:<10}{found.version or '':<10}{detail}".rstrip()))
    return PASSED


def _coding_agent(name: str, timeout: float) -> Finding:
    backend = backend_class(name)
    found = _program(backend.program, "--version", f"backend: {name}", timeout, backend.quiet)
    if found.status == "missing":
        found.note = f"npm install -g {backend.package}@{backend.tested}"
    elif found.status == "ok" and found.version != backend.tested:
        found.status, found.note = "untested", f"Scrimmage is tested with {backend.tested}"
    return found


def _program(name: str, flag: str, purpose: str, timeout: float, quiet: dict[str, str] | None = None) -> Finding:
    if not (path := shutil.which(name)):
        return Finding(name, purpose)
    try:
        code, output = _ask([path, flag], timeout, quiet or {})
    except subprocess.TimeoutExpired:
        return Finding(name, purpose, "broken", None, path, f"{flag} gave no answer within {timeout:g} s")
    except OSError as error:
        return Finding(name, purpose, "broken", None, path, f"it cannot be started: {error.strerror}")
    version = re.search(r"\d+\.\d+[\w.+-]*", output)
    if code or not version:
        return Finding(name, purpose, "broken", None, path, f"{flag} exited with code {code}: {output.strip()[-200:]}")
    return Finding(name, purpose, "ok", version[0], path)


def _ask(command: list[str], timeout: float, quiet: dict[str, str]) -> tuple[int, str]:
    """In a HOME of its own, so that asking changes nothing of the user's."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": home, **quiet}
        with open(f"{home}/out", "w+", errors="replace") as out, open(f"{home}/err", "w+", errors="replace") as err:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, cwd=home, env=env, start_new_session=True
            )
            code = wait_or_kill(process, timeout)
            out.seek(0)
            err.seek(0)
            return code, out.read(4096) + err.read(4096)


def _extra(name: str, module: str, purpose: str) -> Finding:
    if find_spec(module):
        return Finding(f"scrimmage[{name}]", purpose, "ok")
    return Finding(f"scrimmage[{name}]", purpose, note=f"pip install 'scrimmage[{name}]'")
