"""Tools that read, write and run commands in one folder."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scrimmage.agent.records import Args
from scrimmage.agent.tools import MAX_READ_BYTES, Tool, ToolError, schema


def workspace_tools(folder: str | Path) -> list[Tool]:
    """`read_file`, `write_file` and `shell`, confined to `folder`."""
    root = Path(folder).resolve()

    def read_file(args: Args) -> str:
        text = read_inside(root, args["path"])[max(args.get("offset", 0), 0) :]
        return text[: args.get("limit")]

    def write_file(args: Args) -> str:
        with _inside(root, args["path"]) as file:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(args["content"].encode(errors="replace"))
        return f"wrote {args['path']}"

    def shell(args: Args) -> str:
        from scrimmage.agent.shell import run_command  # Many agents never need it, and it slows their start.

        return run_command(args["command"], root, args.get("timeout", 120))

    return [
        Tool(
            "read_file",
            read_file,
            "Read a text file of the workspace. offset and limit count characters.",
            schema({"path": "string"}, {"offset": "integer", "limit": "integer"}),
        ),
        Tool(
            "write_file",
            write_file,
            "Create or replace a file of the workspace.",
            schema({"path": "string", "content": "string"}),
        ),
        Tool(
            "shell",
            shell,
            "Run a shell command in the workspace. timeout is in seconds.",
            schema({"command": "string"}, {"timeout": "number"}),
        ),
    ]


def read_inside(root: Path, path: str) -> str:
    with _inside(root, path) as file:
        if file.stat().st_size > MAX_READ_BYTES:
            raise ToolError(f"{path} is larger than {MAX_READ_BYTES >> 20} MiB")
        raw = file.read_bytes()
    return raw.decode(json.detect_encoding(raw), errors="replace")


@contextmanager
def _inside(root: Path, path: str) -> Iterator[Path]:
    """The file, with links followed. What goes wrong with it is told to the model."""
    try:
        file = Path(os.path.realpath(root / path))
        if not file.is_relative_to(root):
            raise ToolError(f"{path} is outside the folder that this tool may use")
        if file.exists() and not file.is_file():  # Opening a pipe would wait for ever.
            raise ToolError(f"{path} is not a file")
        yield file
    except (OSError, ValueError) as error:
        raise ToolError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
