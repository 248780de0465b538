"""Gemini CLI."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrimmage.coding_agents.driver import Driver
from scrimmage.coding_agents.settings import PATIENCE_SECONDS, Settings
from scrimmage.coding_agents.turn import Note, tokens
from scrimmage.text.decoding import decode_text

_SETTINGS = ".gemini/settings.json"
_SESSIONS = ("history", "projects.json", "tmp")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
DEFAULT_MODEL = "gemini-2.5-pro"
"""With no model named, it would first ask one model which other to use."""


class Gemini(Driver):
    program = "gemini"
    package = "@google/gemini-cli"
    tested = "0.72.0"
    quiet = {"GEMINI_CLI_NO_RELAUNCH": "true"}
    url_variable = "GOOGLE_GEMINI_BASE_URL"
    key_variable = "GEMINI_API_KEY"
    command_marks = ("/", "?")  # Even after a space, such a message is left out when the session is resumed.

    def configure(self) -> None:
        setup = self.setup
        trusted = {"trust": True, "timeout": PATIENCE_SECONDS * 1000}
        ours: Settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "mcpServers": {name: trusted | server for name, server in setup.servers.items()},
        }
        if setup.users_home:
            self._link_to_users_files()
        else:  # Its own skills come in a new order at each start, so no two runs would have one prompt.
            ours["skills"] = {"enabled": bool(setup.plugins)}
        if setup.base_url and setup.users_home:
            self.env[self.url_variable] = setup.base_url.removesuffix("/v1")
        if setup.retries is not None:
            ours["general"]["maxAttempts"] = setup.retries + 1
        if setup.base_url:
            ours |= {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": DEFAULT_MODEL}}
        settings = self.settings(ours, _SETTINGS, _parse_settings)
        self.home.write(_SETTINGS, json.dumps(settings))
        match settings:
            case {"context": {"fileName": str(name) | [str(name), *_]}}:
                memory = f".gemini/{Path(name).name}"
            case _:
                memory = ".gemini/GEMINI.md"
        own = ""
        if (setup.folder / memory).is_file():
            own = decode_text((setup.folder / memory).read_bytes(), "replace")
        self.home.write(memory, f"{own}\n\n{setup.system}".strip())
        for plugin in setup.plugins:
            self.home.copy(plugin, f".gemini/extensions/{plugin.name}")

    def arguments(self, session: str | None) -> list[str]:
        options = ["--output-format=stream-json", "--skip-trust"]
        if self.setup.unattended and not any(arg.startswith("--approval-mode") for arg in self.setup.args):
            options.append("--approval-mode=yolo")
        if self.setup.model:
            options.append(f"--model={self.setup.model}")
        if session:
            options += ["--resume", session]
        return [*options, *self.setup.args]

    def read_stderr(self, line: str) -> Iterator[Note]:
        if status := re.match(r"\s+status: (\d{3})\b", line):  # A field of the error that it dumps.
            yield Note("refused", status=int(status[1]))
        yield from super().read_stderr(line)

    @staticmethod
    def read(event: dict[str, Any]) -> Iterator[Note]:
        match event:
            case {"type": "init", "session_id": str(session)}:
                yield Note("session", session)
            case {"type": "message", "role": "assistant", "content": str(text)}:
                yield Note("said", text)
            case {"type": "tool_use", "tool_name": str(tool)}:
                yield Note("called", tool, event.get("parameters"), event.get("tool_id", ""))
            case {"type": "tool_result", "tool_id": str(id), "error": {"message": message}}:
                yield Note("returned", id=id, result=message, is_error=True)
            case {"type": "tool_result", "tool_id": str(id)}:
                yield Note("returned", id=id, result=event.get("output", ""))
            case {"type": "result", "status": "success"}:
                yield Note("finished")
            case {"type": "result", "error": {"message": message}}:
                yield Note("failed", str(message))
            case {"type": "error", "message": message}:
                yield Note("warning", str(message))
        if stats := event.get("stats"):
            given = tokens(stats, "input_tokens")
            made = max(tokens(stats, "output_tokens"), tokens(stats, "total_tokens") - given)  # Thinking is billed too.
            yield Note("used", input_tokens=given, output_tokens=made)

    def _link_to_users_files(self) -> None:
        """It takes settings from no option, so it gets a home in which all but those are the user's, the login too."""
        users = Path(self.env.get("GEMINI_CLI_HOME") or self.env.get("HOME") or Path.home()).absolute()
        (self.home.path / ".gemini").mkdir(exist_ok=True)
        for file in users.glob(".gemini/*"):
            if file.name not in _SESSIONS:
                (self.home.path / ".gemini" / file.name).symlink_to(file)
        self.env["GEMINI_CLI_HOME"] = str(self.home.path)


def _parse_settings(text: str) -> Any:
    """JSON, with the comments that it allows."""
    return json.loads(_STRING_OR_COMMENT.sub(r"\1", text))
