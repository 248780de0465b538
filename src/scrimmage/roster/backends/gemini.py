"""Gemini CLI."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrimmage.roster.backends.headless import Headless, Note
from scrimmage.roster.backends.settings import PATIENCE_SECONDS, Settings, mcp_servers
from scrimmage.text.decoding import decode_text

_SETTINGS = ".gemini/settings.json"
DEFAULT_MODEL = "gemini-2.5-pro"
"""With no model named, it would first ask one model which other to use."""


class Gemini(Headless):
    program = "gemini"
    package = "@google/gemini-cli"
    tested = "0.72.0"
    quiet = {"GEMINI_CLI_NO_RELAUNCH": "true"}

    def configure(self) -> None:
        seat = self.seat
        trusted = {"trust": True, "timeout": PATIENCE_SECONDS * 1000}
        ours: Settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            # Its own skills come in a new order at each start, so no two runs would have one prompt.
            "skills": {"enabled": bool(seat.agent.plugins)},
            "mcpServers": {name: trusted | server for name, server in mcp_servers(seat, self.env).items()},
        }
        if seat.model_url:
            ours |= {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": DEFAULT_MODEL}}
        settings = self.settings(ours, _SETTINGS, json.loads)
        self.write(_SETTINGS, json.dumps(settings))
        match settings:
            case {"context": {"fileName": str(name) | [str(name), *_]}}:
                memory = f".gemini/{Path(name).name}"
            case _:
                memory = ".gemini/GEMINI.md"
        own = ""
        if (seat.home / memory).is_file():
            own = decode_text((seat.home / memory).read_bytes(), "replace")
        self.write(memory, f"{own}\n\n{seat.system}".strip())
        for plugin in self.plugins():
            self.copy(plugin, f".gemini/extensions/{plugin.name}")

    def arguments(self, session: str | None, extra: list[str]) -> list[str]:
        options = ["--output-format=stream-json", "--skip-trust"]
        if not any(arg.startswith("--approval-mode") for arg in extra):
            options.append("--approval-mode=yolo")
        if self.seat.agent.model:
            options.append(f"--model={self.seat.agent.model}")
        if session:
            options += ["--resume", session]
        return [*options, *extra]

    @staticmethod
    def read(event: dict[str, Any]) -> Iterator[Note]:
        match event:
            case {"type": "init", "session_id": str(session)}:
                yield Note("session", session)
            case {"type": "message", "role": "assistant", "content": str(text)}:
                yield Note("said", text)
            case {"type": "tool_use", "tool_name": str(tool)}:
                yield Note("called", tool, event.get("parameters"))
            case {"type": "result", "status": "success"}:
                yield Note("finished")
            case {"type": "result", "error": {"message": message}}:
                yield Note("failed", str(message))
            case {"type": "error", "message": message}:
                yield Note("warning", str(message))
