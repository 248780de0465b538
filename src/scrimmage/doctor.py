"""Finds out which of the programs and extras that scenarios can use are installed."""

import os
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

from msgspec import Struct

from scrimmage.agent.shell import wait_or_kill
from scrimmage.coding_agents import CODING_AGENTS, driver_class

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


def examine(timeout: float) -> list[Finding]:
    """Each program has `timeout` seconds to say its version."""
    with ThreadPoolExecutor() as pool:
        probes = [pool.submit(_coding_agent, name, timeout) for name in CODING_AGENTS]
        probes += [pool.submit(_program, name, flag, purpose, timeout) for name, (flag, purpose) in PROGRAMS.items()]
    extras = [_extra(name, module, purpose) for name, (module, purpose) in EXTRAS.items()]
    return [probe.result() for probe in probes] + extras


def _coding_agent(name: str, timeout: float) -> Finding:
    backend = driver_class(name)
    found = _program(backend.program, "--version", f"backend: {name}", timeout, backend.quiet)
    if found.status == "missing":
        found.note = f"npm install -g {backend.package}@{backend.tested}"
    elif found.status == "ok" and found.version != backend.tested:
        found.status = "untested"
        found.note = f"Scrimmage is tested with {backend.tested}"
    return found


def _program(name: str, flag: str, purpose: str, timeout: float, quiet: dict[str, str] | None = None) -> Finding:
    path = shutil.which(name)
    if not path:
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
