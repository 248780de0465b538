"""Codex."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli_w

from scrimmage.coding_agents.driver import Driver
from scrimmage.coding_agents.home import SetupError
from scrimmage.coding_agents.settings import PATIENCE_SECONDS, Settings
from scrimmage.coding_agents.turn import Note, tokens
from scrimmage.text.decoding import decode_text

_CONFIG = ".codex/config.toml"
_OFF = ("apps", "remote_plugin", "unbounded_connection_retries")


class Codex(Driver):
    program = "codex"
    package = "@openai/codex"
    tested = "0.177.3"

    def configure(self) -> None:
        setup = self.setup
        ours: Settings = {
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "features": dict.fromkeys(_OFF, False),
        }
        if setup.system:
            ours["developer_instructions"] = setup.system
        if setup.model:
            ours["model"] = setup.model
        if setup.unattended:  # On a roster, `isolation` says what it may touch, as for every backend.
            ours |= {"approval_policy": "never", "sandbox_mode": "danger-full-access"}
        if setup.base_url or not setup.users_home:
            ours["web_search"] = "disabled"
            ours["features"]["plugins"] = bool(setup.plugins)
        if setup.base_url:
            ours |= {"model_provider": "scrimmage", "model_providers": {"scrimmage": self._provider()}}
        ours["plugins"] = {self._install(plugin): {"enabled": True} for plugin in setup.plugins}
        ours["mcp_servers"] = {name: _server(server, setup.server_seconds) for name, server in setup.servers.items()}
        settings = self.settings(ours, _CONFIG, tomllib.loads)
        try:
            if setup.users_home:
                self._options = list(_overrides(settings))
            else:
                self.home.write(_CONFIG, tomli_w.dumps(settings))
                self._options = ["--strict-config"]
        except TypeError as error:  # Such as a null in a list.
            raise SetupError(f"its settings cannot be written as TOML: {error}") from None

    def arguments(self, session: str | None) -> list[str]:
        resume = ["resume", session] if session else []
        return ["exec", "--json", "--skip-git-repo-check", *self._options, *self.setup.args, *resume, "-"]

    @staticmethod
    def read(event: dict[str, Any]) -> Iterator[Note]:
        match event:
            case {"type": "thread.started", "thread_id": str(session)}:
                yield Note("session", session)
            case {"type": "item.started", "item": dict(item)}:
                yield from _read_start(item)
            case {"type": "item.completed", "item": dict(item)}:
                yield from _read_end(item)
            case {"type": "turn.failed", "error": {"message": message}}:
                yield Note("failed", str(message))
                if status := re.search(r"status:? (\d{3})\b", str(message)):
                    yield Note("refused", status=int(status[1]))
            case {"type": "turn.completed"}:
                usage = event.get("usage") or {}
                given = tokens(usage, "input_tokens")
                yield Note("used so far", input_tokens=given, output_tokens=tokens(usage, "output_tokens"))
                yield Note("finished")

    def _provider(self) -> Settings:
        provider: Settings = {"name": "scrimmage", "base_url": self.setup.base_url}
        if self.env.get(self.key_variable):
            provider["env_key"] = self.key_variable
        if self.setup.retries is not None:  # It would multiply the two.
            provider |= {"request_max_retries": 0, "stream_max_retries": self.setup.retries}
        return provider

    def _install(self, plugin: Path) -> str:
        """Puts it where `codex plugin add` would, and returns its key."""
        manifest = plugin / ".codex-plugin/plugin.json"
        try:
            name = Path(json.loads(decode_text(manifest.read_bytes()))["name"]).name
        except (OSError, ValueError, LookupError, TypeError):
            raise SetupError(f"{manifest} must be a JSON object with the plugin's name") from None
        self.home.copy(plugin, f".codex/plugins/cache/scrimmage/{name}/local")
        return f"{name}@scrimmage"


def _read_start(item: dict[str, Any]) -> Iterator[Note]:
    id = item.get("id", "")
    match item:
        case {"type": "command_execution", "command": command}:
            yield Note("called", "shell", {"command": command}, id)
        case {"type": "mcp_tool_call", "tool": str(tool), "arguments": args}:
            yield Note("called", tool, args, id)


def _read_end(item: dict[str, Any]) -> Iterator[Note]:
    id = item.get("id", "")
    match item:
        case {"type": "agent_message", "text": str(text)}:
            yield Note("said", text)
        case {"type": "file_change", "changes": changes}:
            yield Note("called", "apply_patch", {"changes": changes}, id)
    if "status" in item:
        result = item.get("error") or item.get("result") or item.get("aggregated_output", "")
        yield Note("returned", id=id, result=result, is_error=item["status"] != "completed")


def _overrides(settings: Settings, prefix: str = "") -> Iterator[str]:
    """The options that lay these over the user's config.toml, key by key."""
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _overrides(value, f"{prefix}{key}.")
        else:
            written = tomli_w.dumps({"key": value}).removeprefix("key = ").strip()
            yield f"--config={prefix}{key}={written}"


def _server(server: Settings, startup_seconds: float) -> Settings:
    return {
        "required": True,  # Or else a server that takes a second to start is left out without a word.
        "startup_timeout_sec": startup_seconds,
        "tool_timeout_sec": PATIENCE_SECONDS,
        "default_tools_approval_mode": "approve",
        **{"http_headers" if key == "headers" else key: value for key, value in server.items() if key != "type"},
    }
