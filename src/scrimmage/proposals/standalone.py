"""Flags from a Python program, which need not be under test."""

import atexit
import os
import threading
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec

from scrimmage import __version__
from scrimmage.errors import InternalError
from scrimmage.history import FORMAT, Log, Result, RunFolder
from scrimmage.history.payloads.run import RunFinished, RunStarted
from scrimmage.proposals.flags import Flag, now
from scrimmage.proposals.numbering import SharedFlagger
from scrimmage.text.encoding import encode
from scrimmage.text.times import format_iso

_lock = threading.Lock()
_flaggers: dict[Path, SharedFlagger] = {}


def flag_change_needed(
    flag_type: str | None = None,
    details: dict[str, Any] | None = None,
    severity: str | None = None,
    rationale: str | None = None,
    *,
    agent: str = "main",
    context: dict[str, Any] | None = None,
    suggested_documentation: dict[str, Any] | None = None,
    out: str | Path = ".scrimmage/flags",
) -> Flag:
    """Records that `agent` lacked something. Returns the flag, or `{"error": why}`, so that it stops nothing.

    Each process writes a run of its own under `out`, where ids are unique. Under test it goes to the test's history.
    """
    arguments = {"flag_type": flag_type, "details": details, "severity": severity, "rationale": rationale}
    agent = str(agent or "").strip() or "main"
    try:
        body = encode(arguments | {"context": context, "suggested_documentation": suggested_documentation})
        if url := os.environ.get("SCRIMMAGE_URL"):
            return _post(f"{url}/a/{quote(agent, safe='')}/flags", body)
        return _write(Path(out).absolute(), agent, msgspec.json.decode(body))
    except (InternalError, OSError, TypeError, ValueError, RecursionError) as error:
        return {"error": f"the flag was not raised: {error}"}


def _post(url: str, body: bytes) -> Flag:
    from scrimmage.http_client.direct import FAILURES, Client, Origin

    origin = Origin.of(url)
    if origin is None:
        raise ValueError("SCRIMMAGE_URL is not an HTTP URL")
    headers = {"content-type": "application/json"}
    try:
        with (
            closing(Client(origin, timeout=60)) as client,
            client.request("POST", urlsplit(url).path, body, headers) as response,
        ):
            answer = msgspec.json.decode(response.read(), type=Flag)
    except OSError:  # It names its own cause.
        raise
    except (*FAILURES, msgspec.DecodeError) as error:
        raise OSError(f"SCRIMMAGE_URL gave no answer: {error}") from None
    return {"error": answer["error"]["message"]} if "error" in answer else answer


def _write(out: Path, agent: str, arguments: dict[str, Any]) -> Flag:
    with _lock:
        # Taken out while in use: a log that failed writes no more, so the next flag must start a new one.
        flagger = _flaggers.pop(out, None)
        if flagger is None or not flagger.run.history.exists():  # Nobody would see a flag in a run that was deleted.
            flagger = SharedFlagger(_start_run(out))
        flag = flagger.call(agent, arguments, source="run")
        _flaggers[out] = flagger
        return flag


def _start_run(out: Path) -> Log:
    started = now()
    pid = os.getpid()
    folder = out / f"{started:%Y%m%d-%H%M%S-%f}-{pid}"
    folder.mkdir(parents=True)
    log = Log(RunFolder(folder))
    about: dict[str, Any] = {"test_id": "flags", "name": "flags raised outside tests", "mode": "direct"}
    log.write(RunStarted(FORMAT, __version__, started_at=format_iso(started), pid=pid, **about))
    log.folder.result.write_bytes(encode(Result(status="SKIP", **about)))  # Nothing is judged, so no rate counts it.

    @atexit.register
    def finish() -> None:
        if os.getpid() == pid:
            log.write(RunFinished("completed"))

    return log


def _forget_parent() -> None:
    global _lock
    _lock = threading.Lock()
    _flaggers.clear()


os.register_at_fork(after_in_child=_forget_parent)
