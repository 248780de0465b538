"""Several conversations by name, each with an agent of its own. They may all be kept in one file."""

import json
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from scrimmage.agent.actions import ACTIONS, refuse_stray_session
from scrimmage.agent.local import Blueprint, Show, answer
from scrimmage.agent.records import AgentError
from scrimmage.atomic import write_atomically
from scrimmage.errors import InternalError, UsageError
from scrimmage.text.decoding import decode_text

DEFAULT = "default"
"""The session of a request that names none. It is always there."""


class _Options(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How a session differs from the default one."""

    system: str | None = None
    model: str | None = None
    backend: str | None = None

    def over(self, blueprint: Blueprint) -> Blueprint:
        if self.backend not in (None, blueprint.backend):  # One program's model means nothing to another.
            blueprint = replace(blueprint, model=None)
        return replace(blueprint, **msgspec.to_builtins(self))


class _Saved(Struct, frozen=True):
    options: _Options
    conversation: dict[str, Any]


class _File(Struct):
    """What the file has beside the default session's conversation."""

    sessions: dict[str, _Saved] = {}


class _Session:
    def __init__(self, blueprint: Blueprint, options: _Options, conversation: dict[str, Any] | None = None) -> None:
        self.agent = options.over(blueprint).make()
        if conversation is not None:
            self.agent.restore(conversation)
        self.turn = threading.Lock()
        self.saved = _Saved(options, self.agent.export())
        """As it was after its last action, since the file is written while other sessions are in mid-turn."""


class Sessions:
    """Any number of threads may ask. Requests to one session take turns, and those to different ones overlap."""

    def __init__(self, blueprint: Blueprint, file: Path | None = None) -> None:
        """It takes up the conversations in `file`, and saves them there after each action."""
        self._blueprint = blueprint
        self._file = file
        self._lock = threading.RLock()
        """Over the table of sessions and the file. Never held while a turn is awaited."""
        self._sessions = {DEFAULT: _Session(blueprint, _Options())}
        if file:
            self._restore(file)

    def answer(self, request: Any, show: Show | None = None) -> dict[str, Any]:
        """`{"ok": true, "result": …}` or `{"ok": false, "error": …}`."""
        request = dict(request) if isinstance(request, dict) else {}
        name = request.pop("session", None)
        if name is None:
            name = DEFAULT
        with self._lock:
            others = [other for other in self._sessions if other != name]
        try:
            refuse_stray_session(request, others)
            return self._answer(name, request, show)
        except (AgentError, msgspec.ValidationError) as error:
            return {"ok": False, "error": str(error)}

    def _answer(self, name: Any, request: dict[str, Any], show: Show | None) -> dict[str, Any]:
        session = self._find(name)
        result = None
        match request:
            case {"action": "ping"}:  # A busy agent is still alive.
                pass
            case {"action": "shutdown"}:
                self._finish()
            case {"action": "session_list"}:
                result = self._list()
            case {"action": "session_add", "name": str(new), **options} if new.strip():
                self._add(new, msgspec.convert(options, _Options))
            case {"action": "session_remove", "name": str(old)}:
                self._remove(old)
            case {"action": "session_add" | "session_remove" as action}:
                raise AgentError(f"{action} takes: {ACTIONS[action]}")
            case _:
                return self._converse(name, session, request, show)
        return {"ok": True, "result": result}

    def _converse(self, name: str, session: _Session, request: dict[str, Any], show: Show | None) -> dict[str, Any]:
        with session.turn:
            self._check_present(name, session)
            try:
                return answer(session.agent, request, show)
            finally:
                if self._file:
                    session.saved = replace(session.saved, conversation=session.agent.export())
                    self._save()

    def _find(self, name: Any) -> _Session:
        with self._lock:
            if not isinstance(name, str) or name not in self._sessions:
                names = ", ".join(self._sessions)
                asked = json.dumps(name, ensure_ascii=False)
                raise AgentError(f"no session is called {asked}; there are {names}")
            return self._sessions[name]

    def _check_present(self, name: str, session: _Session) -> None:
        if self._sessions.get(name) is not session:
            raise AgentError(f"the session {name} was removed while this request waited")

    def _list(self) -> list[dict[str, Any]]:
        with self._lock:
            return [
                {"name": name, "busy": session.turn.locked(), **msgspec.to_builtins(session.saved.options)}
                for name, session in self._sessions.items()
            ]

    def _add(self, name: str, options: _Options) -> None:
        with self._lock:
            if name in self._sessions:
                raise AgentError(f"there is already a session called {name}")
            self._sessions[name] = _Session(self._blueprint, options)
            self._save()

    def _remove(self, name: str) -> None:
        if name == DEFAULT:
            raise AgentError("the default session cannot be removed; clear empties it")
        session = self._find(name)
        with session.turn, self._lock:
            self._check_present(name, session)
            del self._sessions[name]
            self._save()

    def _finish(self) -> None:
        """Waits for the turns that are under way."""
        with self._lock:
            sessions = list(self._sessions.values())
        with ExitStack() as turns:
            for session in sessions:
                turns.enter_context(session.turn)
            self._save()

    def _restore(self, file: Path) -> None:
        if not file.exists():
            if not file.absolute().parent.is_dir():
                raise UsageError(f"{file} cannot be written: its folder does not exist")
            return
        try:
            kept = json.loads(decode_text(file.read_bytes()))
            default = self._sessions[DEFAULT]
            default.agent.restore(kept)
            default.saved = _Saved(_Options(), default.agent.export())
            for name, saved in msgspec.convert(kept, _File).sessions.items():
                self._sessions[name] = _Session(self._blueprint, saved.options, saved.conversation)
        except (OSError, ValueError, msgspec.ValidationError, AgentError) as error:
            raise UsageError(f"{file} cannot be restored: {error}") from None

    def _save(self) -> None:
        if not self._file:
            return
        with self._lock:
            others = {name: session.saved for name, session in self._sessions.items()}
            kept = others.pop(DEFAULT).conversation
            if others:
                kept = kept | msgspec.to_builtins(_File(others))
            try:
                write_atomically(self._file, json.dumps(kept).encode(), mode=0o600)
            except OSError as error:
                raise InternalError(f"cannot write {self._file}: {error.strerror}") from None
