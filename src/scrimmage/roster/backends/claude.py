"""Claude Code."""

import json
from collections.abc import Iterator
from typing import Any

from scrimmage.roster.backends.headless import Headless, Note
from scrimmage.roster.backends.settings import BOARD, mcp_servers

# It refuses to skip permissions as root, so its tools are allowed by name. A deny rule in `settings` still wins.
_ALLOWED = "Agent,Bash,Edit,Glob,Grep,NotebookEdit,Read,Skill,Write"
# Its own task list and mail would compete with the board's, where nobody sees them.
_RIVALS = "SendMessage,TaskCreate,TaskGet,TaskList,TaskUpdate"


class Claude(Headless):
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

    def configure(self) -> None:
        servers = mcp_servers(self.seat, self.env)
        self.env.setdefault("MCP_TIMEOUT", str(round(self.server_seconds * 1000)))
        allowed = [_ALLOWED, *(f"mcp__{name}" for name in servers), "mcp__plugin_*"]
        self._options = [
            *("--append-system-prompt-file", self.write("scrimmage/system.md", self.seat.system)),
            *("--mcp-config", self.write("scrimmage/mcp.json", json.dumps({"mcpServers": servers}))),
            *("--settings", self.write("scrimmage/settings.json", json.dumps(self.settings({})))),
            *("--allowedTools", ",".join(allowed), "--disallowedTools", _RIVALS, "--permission-mode", "dontAsk"),
            *(f"--plugin-dir={plugin}" for plugin in self.plugins()),
        ]
        if self.seat.agent.model:
            self._options.append(f"--model={self.seat.agent.model}")

    def arguments(self, session: str | None, extra: list[str]) -> list[str]:
        resume = ["--resume", session] if session else []
        return ["--print", "--output-format", "stream-json", "--verbose", *self._options, *resume, *extra]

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
            case {"type": "assistant", "message": {"content": list(blocks)}} if not event.get("parent_tool_use_id"):
                for block in blocks:
                    match block:
                        case {"type": "text", "text": str(text)}:
                            yield Note("said", text)
                        case {"type": "tool_use", "name": str(tool), "input": args}:
                            yield Note("called", tool, args)
            case {"type": "result"}:
                for denial in event.get("permission_denials", []):
                    yield Note("warning", f"it had no permission to use {denial.get('tool_name')}")
                if event.get("is_error"):
                    yield Note("failed", str(event.get("result") or event.get("errors") or event.get("subtype")))
                else:
                    yield Note("finished")


def _unreachable(server: str | None) -> Note:
    """An agent can work without a server of the user's, but not without the board."""
    text = f"it could not connect to the MCP server {server}"
    return Note("failed" if server == BOARD else "warning", text)
