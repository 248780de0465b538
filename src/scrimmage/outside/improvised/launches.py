"""What the command of an MCP server that nobody has declared tells about it."""

import os
import re
from typing import NamedTuple

from scrimmage.scenario.mcp import program_name

_FETCHES = re.compile(
    r"(npx|bunx|pnpx|uvx|docker|podman|pipx run|(npm|pnpm|yarn|bun) (exec|dlx|x)|uv tool run|uv .*--with)\b"
    r"|(deno|go) run .*(npm:|jsr:|https:|@)"
)
_RUNNERS = ("python", "node", "uv", "poetry", "bun", "deno", "sh", "bash")
_VERBS = ("run", "exec", "dlx", "x", "tool", *_RUNNERS)
_TAKES_A_VALUE = re.compile(r"-[evpw]|--(env|env-file|volume|mount|name|network|from|with|directory|project|python)")


class Launch(NamedTuple):
    command: str
    args: list[str]
    cwd: str

    @property
    def looks_like_a_server(self) -> bool:
        return self.downloads and "mcp" in self._line.lower().replace("modelcontextprotocol", "mcp")

    @property
    def downloads(self) -> bool:
        is_npx = program_name(self.command) == "npx"
        if is_npx and os.path.isdir(os.path.join(self.cwd, "node_modules", self.subject)):
            return False
        return _FETCHES.match(self._line) is not None

    @property
    def name(self) -> str:
        """The same in every run, so that a fault can aim at it."""
        return re.sub(r"\.(py|[cm]?[jt]s)$|:.*", "", os.path.basename(self.subject)) or "server"

    @property
    def _line(self) -> str:
        return " ".join([program_name(self.command), *self.args])

    @property
    def subject(self) -> str:
        """The package, the image, the module or the script, without a version."""
        if program_name(self.command) in _RUNNERS or _FETCHES.match(self._line):
            for before, word in zip(["", *self.args], self.args, strict=False):
                if re.fullmatch(r"[\w@./][^\s]*", word) and word not in _VERBS and not _TAKES_A_VALUE.fullmatch(before):
                    return re.sub(r"(?<=\w)(@|==)[^/]*$", "", word)
        return self.command
