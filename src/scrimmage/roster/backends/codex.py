"""Codex."""

import json
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli_w

from scrimmage.roster.backends.headless import Headless, Note
from scrimmage.roster.backends.settings import PATIENCE_SECONDS, Settings, mcp_servers
from scrimmage.text.decoding import decode_text

_CONFIG = ".codex/config.toml"
_OFF = ("apps", "remote_plugin", "unbounded_connection_retries")


class Codex(Headless):
    program = "codex"
    package = "@openai/codex"
    tested = "0.177.3"

    def configure(self) -> None:
        seat = self.seat
        plugins = {self._install(plugin): {"enabled": True} for plugin in self.plugins()}
        ours: Settings = {
            "developer_instructions": seat.system,
            "approval_policy": "never",
            "sandbox_mode": "danger-full-access",  # As for every backend, `isolation` says what it may touch.
            "check_for_update_on_startup": False,
            "web_search": "disabled",
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "features": {"plugins": bool(plugins), **dict.fromkeys(_OFF, False)},
            "plugins": plugins,
            "mcp_servers": {
                name: _server(server, self.server_seconds) for name, server in mcp_servers(seat, self.env).items()
            },
        }
        if seat.agent.model:
            ours["model"] = seat.agent.model
        if seat.model_url:
            gateway = {"name": "scrimmage", "base_url": f"{seat.model_url}/v1", "env_key": "OPENAI_API_KEY"}
            ours |= {"model_provider": "scrimmage", "model_providers": {"scrimmage": gateway}}
        settings = self.settings(ours, _CONFIG, tomllib.loads)
        try:
            config = tomli_w.dumps(settings)
        except TypeError as error:  # Such as a null in a list.
            raise self.cannot_start(f"its settings cannot be written as TOML: {error}") from None
        self.write(_CONFIG, config)

    def arguments(self, session: str | None, extra: list[str]) -> list[str]:
        resume = ["resume", session] if session else []
        return ["exec", "--json", "--skip-git-repo-check", "--strict-config", *extra, *resume, "-"]

    @staticmethod
    def read(event: dict[str, Any]) -> Iterator[Note]:
        match event:
            case {"type": "thread.started", "thread_id": str(session)}:
                yield Note("session", session)
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                yield Note("said", text)
            case {"type": "item.started", "item": {"type": "command_execution", "command": command}}:
                yield Note("called", "shell", {"command": command})
            case {"type": "item.started", "item": {"type": "mcp_tool_call", "tool": str(tool), "arguments": args}}:
                yield Note("called", tool, args)
            case {"type": "item.completed", "item": {"type": "file_change", "changes": changes}}:
                yield Note("called", "apply_patch", {"changes": changes})
            case {"type": "turn.failed", "error": {"message": message}}:
                yield Note("failed", str(message))
            case {"type": "turn.completed"}:
                yield Note("finished")

    def _install(self, plugin: Path) -> str:
        """Puts it where `codex plugin add` would, and returns its key."""
        manifest = plugin / ".codex-plugin/plugin.json"
        try:
            name = Path(json.loads(decode_text(manifest.read_bytes()))["name"]).name
        except (OSError, ValueError, LookupError, TypeError):
            raise self.cannot_start(f"{manifest} must be a JSON object with the plugin's name") from None
        self.copy(plugin, f".codex/plugins/cache/scrimmage/{name}/local")
        return f"{name}@scrimmage"


def _server(server: Settings, startup_seconds: float) -> Settings:
    return {
        "required": True,  # Or else a server that takes a second to start is left out without a word.
        "startup_timeout_sec": startup_seconds,
        "tool_timeout_sec": PATIENCE_SECONDS,
        "default_tools_approval_mode": "approve",
        **{"http_headers" if key == "headers" else key: value for key, value in server.items() if key != "type"},
    }
