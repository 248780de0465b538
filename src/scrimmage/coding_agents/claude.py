"""Claude Code."""

import json
from collections.abc import Iterator
from typing import Any

from scrimmage.coding_agents.driver import Driver
from scrimmage.coding_agents.settings import BOARD
from scrimmage.coding_agents.turn import Note, tokens

# It refuses to skip permissions as root, so its tools are allowed by name. A deny rule in `settings` still wins.
_ALLOWED = "Agent,Bash,Edit,Glob,Grep,NotebookEdit,Read,Skill,Write"
# Its own task list and mail would compete with the board's, where nobody sees them.
_RIVALS = "SendMessage,TaskCreate,TaskGet,TaskList,TaskUpdate"


class Claude(Driver):
    program = "claude"
    package = "@anthropic-ai/claude-code"
    tested = "2.1.358"
    quiet = {
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "ENABLE_TOOL_SEARCH": "false",  # Or else the model is not offered the board's tools until it searches.
    }
    url_variable = "ANTHROPIC_BASE_URL"
    key_variable = "ANTHROPIC_API_KEY"
    command_marks = ("/",)

    def configure(self) -> None:
        setup = self.setup
        write = self.home.write
        self.env.setdefault("MCP_TIMEOUT", str(round(setup.server_seconds * 1000)))
        if setup.retries is not None:
            self.env.setdefault("CLAUDE_CODE_MAX_RETRIES", str(setup.retries))
        ours = {}
        if setup.base_url and setup.users_home:  # An address in the user's settings would win over a variable.
            ours["env"] = {self.url_variable: setup.base_url.removesuffix("/v1")}
            self.env |= ours["env"]
        self._options = [
            *("--append-system-prompt-file", write("scrimmage/system.md", setup.system)),
            *("--mcp-config", write("scrimmage/mcp.json", json.dumps({"mcpServers": setup.servers}))),
            *("--settings", write("scrimmage/settings.json", json.dumps(self.settings(ours)))),
            *(f"--plugin-dir={plugin}" for plugin in setup.plugins),
        ]
        if BOARD in setup.servers:
            self._options += ["--disallowedTools", _RIVALS]
        if setup.unattended:
            allowed = [_ALLOWED, *(f"mcp__{name}" for name in setup.servers), "mcp__plugin_*"]
            self._options += ["--allowedTools", ",".join(allowed), "--permission-mode", "dontAsk"]
        if setup.model:
            self._options.append(f"--model={setup.model}")

    def arguments(self, session: str | None) -> list[str]:
        resume = ["--resume", session] if session else []
        return ["--print", "--output-format", "stream-json", "--verbose", *self._options, *resume, *self.setup.args]

    @staticmethod
    def read(event: dict[str, Any]) -> Iterator[Note]:
        match event:
            case {"type": "system", "subtype": "init", "session_id": str(session)}:
                yield Note("session", session)
                for server in event.get("mcp_servers", []):
                    if server.get("status") == "failed":
                        yield _unreachable(server.get("name"))
            case {"type": "assistant", "message": {"model": "<synthetic>"}}:  # An error, dressed as a reply.
                pass
            case {"parent_tool_use_id": str()}:  # A subagent's.
                pass
            case {"type": "assistant" | "user" as role, "message": {"content": list(blocks)}}:
                for block in blocks:
                    yield from _read_block(role, block)
            case {"type": "result"}:
                yield from _read_result(event)


def _read_block(role: str, block: Any) -> Iterator[Note]:
    match block:
        case {"type": "text", "text": str(text)} if role == "assistant":
            yield Note("said", text)
        case {"type": "tool_use", "name": str(tool), "input": args}:
            yield Note("called", tool, args, block.get("id", ""))
        case {"type": "tool_result", "tool_use_id": str(id)}:
            yield Note("returned", id=id, result=block.get("content"), is_error=bool(block.get("is_error")))


def _read_result(event: dict[str, Any]) -> Iterator[Note]:
    usage = event.get("usage") or {}
    given = tokens(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    yield Note("used", input_tokens=given, output_tokens=tokens(usage, "output_tokens"))
    by_model = (event.get("modelUsage") or {}).values()  # Only these count its subagents.
    yield Note(
        "used so far",
        input_tokens=sum(
            tokens(one, "inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens") for one in by_model
        ),
        output_tokens=sum(tokens(one, "outputTokens") for one in by_model),
    )
    for denial in event.get("permission_denials", []):
        yield Note("warning", f"it had no permission to use {denial.get('tool_name')}")
    if event.get("is_error"):
        reason = event.get("result") or event.get("errors") or event.get("subtype")
        yield Note("failed", str(reason))
        yield Note("refused", status=event.get("api_error_status"))
    else:
        yield Note("finished")


def _unreachable(server: str | None) -> Note:
    """An agent can work without a server of the user's, but not without the board."""
    text = f"it could not connect to the MCP server {server}"
    return Note("failed" if server == BOARD else "warning", text)
