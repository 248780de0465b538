"""opencode."""

import json
import re
from collections.abc import Iterator
from typing import Any

from scrimmage.coding_agents.driver import Driver
from scrimmage.coding_agents.settings import PATIENCE_SECONDS, Settings
from scrimmage.coding_agents.turn import Note, tokens
from scrimmage.refusals.google import checks_signatures
from scrimmage.refusals.openai import reasons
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


class Opencode(Driver):
    program = "opencode"
    package = "opencode-ai"
    tested = "1.19.5"
    quiet = {f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "LSP_DOWNLOAD", "CLAUDE_CODE")}

    def configure(self) -> None:
        setup = self.setup
        ours: Settings = {
            "instructions": [self.home.write("scrimmage/system.md", setup.system)],
            "mcp": {name: _server(server) for name, server in setup.servers.items()},
            "plugin": [plugin.as_uri() for plugin in setup.plugins],
            "model": setup.model,
            "autoupdate": False,
            "share": "disabled",
            "snapshot": False,
            "lsp": False,
            "formatter": False,
        }
        if setup.unattended:
            ours["permission"] = {"*": "allow"}
        if setup.base_url:
            key = self.env.get(self.key_variable, "")
            ours |= _through_gateway(setup.base_url, setup.model or DEFAULT_MODEL, key)
            self.env = _OFFLINE | self.env
        if setup.base_url and setup.users_home:  # Two that make one database at once fail, as in a HOME that is new.
            self.env.setdefault("OPENCODE_DB", str(setup.folder / "opencode.db"))
        self.env["OPENCODE_CONFIG"] = self.home.write("scrimmage/opencode.json", json.dumps(self.settings(ours)))

    def arguments(self, session: str | None) -> list[str]:
        options = ["run", "--format=json", "--print-logs"]
        if not any(arg.startswith("--log-level") for arg in self.setup.args):
            options.append("--log-level=ERROR")
        if session:
            options.append(f"--session={session}")
        else:
            options.append(f"--title={self.setup.name}")  # With a title it does not ask the model for one.
        return [*options, *self.setup.args]

    def read_stderr(self, line: str) -> Iterator[Note]:
        if logged := re.search(r'ref=err_\w+ error="([^"]+)', line):  # Its own error only says to look in its log.
            yield Note("cause", logged[1])
        yield from super().read_stderr(line)

    @staticmethod
    def read(event: dict[str, Any]) -> Iterator[Note]:
        match event:
            case {"type": "step_start", "sessionID": str(session)}:
                yield Note("session", session)
            case {"type": "text", "part": {"text": str(text)}}:
                yield Note("said", text)
            case {"type": "tool_use", "part": {"tool": str(tool), "state": dict(state)} as part}:
                id = part.get("id", "")
                yield Note("called", tool, state.get("input"), id)
                yield Note("returned", id=id, result=state.get("error", state.get("output")), is_error="error" in state)
            case {"type": "step_finish"}:
                used = event.get("part", {}).get("tokens", {})
                given = tokens(used, "input") + tokens(used.get("cache", {}), "read", "write")
                yield Note("used", input_tokens=given, output_tokens=tokens(used, "output", "reasoning"))
                yield Note("finished")
            case {"type": "error", "error": {"data": {"message": message} as data}}:
                yield Note("failed", str(message))
                yield Note("refused", status=data.get("statusCode"))
            case {"type": "error", "error": error}:
                yield Note("failed", str(error))


def _through_gateway(url: str, model: str, key: str) -> Settings:
    provider, _, name = model.partition("/")
    if provider not in _CLIENTS or not name:
        name = model
    provider = _refuser_of_chat(name) or provider
    package, version = _CLIENTS.get(provider, ("@ai-sdk/openai-compatible", "v1"))
    if url.endswith("/v1"):
        url = url.removesuffix("v1") + version
    gateway = {"npm": package, "options": {"baseURL": url, "apiKey": key}, "models": {name: {}}}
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
