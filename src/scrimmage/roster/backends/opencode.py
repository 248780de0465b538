"""opencode."""

import json
import re
from collections.abc import Iterator
from typing import Any

from scrimmage.refusals.google import checks_signatures
from scrimmage.refusals.openai import reasons
from scrimmage.roster.backends.headless import Headless, Note
from scrimmage.roster.backends.settings import PATIENCE_SECONDS, Settings, mcp_servers
from scrimmage.wire.names import known

DEFAULT_MODEL = "scripted"
_OFFLINE = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1", "npm_config_offline": "true"}
"""Not for `models: direct`: a login of its own may need the list of models, and plugins from npm."""
_CLIENTS = {
    "anthropic": ("@ai-sdk/anthropic", "v1"),
    "google": ("@ai-sdk/google", "v1beta"),
    "openai": ("@ai-sdk/openai", "v1"),
}
"""By the provider in a model's name. Any other model is asked through Chat Completions."""


class Opencode(Headless):
    program = "opencode"
    package = "opencode-ai"
    tested = "1.19.5"
    quiet = {f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "LSP_DOWNLOAD", "CLAUDE_CODE")}

    def configure(self) -> None:
        seat = self.seat
        ours: Settings = {
            "instructions": [self.write("scrimmage/system.md", seat.system)],
            "mcp": {name: _server(server) for name, server in mcp_servers(seat, self.env).items()},
            "plugin": [plugin.as_uri() for plugin in self.plugins()],
            "permission": {"*": "allow"},
            "model": seat.agent.model,
            "autoupdate": False,
            "share": "disabled",
            "snapshot": False,
            "lsp": False,
            "formatter": False,
        }
        if seat.model_url:
            ours |= _through_gateway(seat.model_url, seat.agent.model or DEFAULT_MODEL, self.env["OPENAI_API_KEY"])
            self.env = _OFFLINE | self.env
        self.env["OPENCODE_CONFIG"] = self.write("scrimmage/opencode.json", json.dumps(self.settings(ours)))

    def arguments(self, session: str | None, extra: list[str]) -> list[str]:
        options = ["run", "--format=json", "--print-logs"]
        if not any(arg.startswith("--log-level") for arg in extra):
            options.append("--log-level=ERROR")
        if session:
            options.append(f"--session={session}")
        else:
            options.append(f"--title={self.seat.name}")  # With a title it does not ask the model for one.
        return [*options, *extra]

    def cause(self, line: str) -> str | None:
        # Its own error only says to look in its log.
        logged = re.search(r'ref=err_\w+ error="([^"]+)', line)
        return logged[1] if logged else super().cause(line)

    @staticmethod
    def read(event: dict[str, Any]) -> Iterator[Note]:
        match event:
            case {"type": "step_start", "sessionID": str(session)}:
                yield Note("session", session)
            case {"type": "text", "part": {"text": str(text)}}:
                yield Note("said", text)
            case {"type": "tool_use", "part": {"tool": str(tool), "state": dict(state)}}:
                yield Note("called", tool, state.get("input"))
            case {"type": "step_finish"}:
                yield Note("finished")
            case {"type": "error", "error": {"data": {"message": message}} | message}:
                yield Note("failed", str(message))


def _through_gateway(url: str, model: str, key: str) -> Settings:
    provider, _, name = model.partition("/")
    if provider not in _CLIENTS or not name:
        name = model
    provider = _refuser_of_chat(name) or provider
    package, version = _CLIENTS.get(provider, ("@ai-sdk/openai-compatible", "v1"))
    gateway = {"npm": package, "options": {"baseURL": f"{url}/{version}", "apiKey": key}, "models": {name: {}}}
    return {"model": f"scrimmage/{name}", "enabled_providers": ["scrimmage"], "provider": {"scrimmage": gateway}}


def _refuser_of_chat(name: str) -> str | None:
    """Over Chat Completions opencode sends `max_tokens` and drops signatures. This model's maker would refuse that."""
    model = known(name)
    if model and (reasons(model) or checks_signatures(model)):
        return model.maker
    return None


def _server(server: Settings) -> Settings:
    rest = {key: value for key, value in server.items() if key not in ("type", "command", "args", "env")}
    if "url" in server:
        return {"type": "remote", "oauth": False, "timeout": PATIENCE_SECONDS * 1000} | rest
    command = [server["command"], *server.get("args", [])]
    return {"type": "local", "command": command, "environment": server.get("env", {})} | rest
