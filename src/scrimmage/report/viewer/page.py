"""Joins the files in assets/ and the runs into one HTML file."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

from scrimmage import __version__
from scrimmage.atomic import write_atomically
from scrimmage.errors import InternalError, UsageError
from scrimmage.history import RunFolder
from scrimmage.history.tasks import STATE_AFTER
from scrimmage.proposals.query import run_id
from scrimmage.proposals.register import DEFAULT_PATH, Proposals
from scrimmage.report.sentences import UNKNOWN_AGENT
from scrimmage.report.viewer.data import outline, packed, proposals_about
from scrimmage.text.encoding import encode

_SCRIPTS = (
    *("dom", "address", "data", "marks", "shapes", "timeline", "rows", "detail", "tasks", "screen", "terminal"),
    *("run", "compare", "overview", "proposals", "main"),
)
_STYLES = ("base", "overview", "run", "timeline")


def write_page(folders: Iterable[RunFolder], file: Path, proposals: str | Path | None = None) -> None:
    """`proposals` names their file. An earlier page stays as it is unless the new one is written whole."""
    if proposals and not os.path.isfile(proposals):
        raise UsageError(f"{proposals} is not a file of proposals")
    if file.is_dir():
        raise UsageError(f"{file} is a folder; name the page's file, such as {file / 'report.html'}")
    known = Proposals(proposals or DEFAULT_PATH).list()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists() and not file.is_file():  # Such as /dev/stdout, which must not be replaced.
            with file.open("wb") as device:
                device.writelines(_page(folders, known))
        else:
            write_atomically(file, _page(folders, known))
    except OSError as error:
        raise InternalError(f"cannot write {file}: {error.strerror}") from None


def _page(folders: Iterable[RunFolder], proposals: list[dict[str, Any]]) -> Iterator[bytes]:
    # The scripts are modules so that each names what it uses. Joined in one scope, they need no imports.
    script = re.sub(r"(?m)^import [^;]*;\n|^export ", "", "\n".join(_asset(f"{name}.js") for name in _SCRIPTS))
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    policy = f"default-src 'none'; img-src data:; script-src {_digest(script)}; style-src {_digest(style)}"
    parts = {"policy": policy, "style": f"<style>{style}</style>", "script": f'<script type="module">{script}</script>'}
    page = re.sub(r"\{\{(policy|style|script)\}\}", lambda slot: parts[slot[1]], _asset("page.html"))
    head, tail = page.split("{{data}}")
    yield head.encode()
    runs: dict[str, dict[str, Any]] = {}
    for folder in folders:
        id = run_id(folder)
        if id in runs:  # A copy of a run starts as the run does.
            id = f"{id}-{len(runs)}"
        runs[id] = {"id": id, **outline(folder)}
        yield b'<script type="text/plain" id="run-%s">%s</script>\n' % (id.encode(), packed(folder))
    index = {
        "version": __version__,
        "runs": list(runs.values()),
        "proposals": proposals_about(proposals, runs.keys()),
        "states": STATE_AFTER,
        "unknown_agent": UNKNOWN_AGENT,
    }
    yield b'<script type="application/json" id="index">%s</script>' % encode(index).replace(b"<", rb"\u003c")
    yield tail.encode()


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
