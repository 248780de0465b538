"""`scrimmage agent`: a chat with the built-in agent, here or behind a socket."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from scrimmage.agent import Agent, AgentError, Budget, skill_tools, workspace_tools
from scrimmage.agent.actions import ACTIONS, dispatch
from scrimmage.agent.daemon import Answerer, ask, serve
from scrimmage.cli import FAILED, PASSED
from scrimmage.errors import InternalError, UsageError
from scrimmage.text.decoding import decode_text
from scrimmage.text.terminal import printable

_OWN = ("model", "base_url", "system", "workspace", "skills", "ask", "state")
"""The options that make an agent, which one behind a socket has had already."""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"A message that starts with / is an action, as in /approve 1. Actions: {', '.join(ACTIONS)}."
    add = parser.add_argument
    add("message", nargs="?", help="send this and exit; without it, each line of stdin is a message")
    add("--model", help="the model's name")
    add("--base-url", metavar="URL", help="where it is (default: $OPENAI_BASE_URL); the key is $OPENAI_API_KEY")
    add("--system", metavar="TEXT", default="", help="the system prompt")
    add("--workspace", metavar="DIR", type=Path, help="offer read_file, write_file and shell in this folder")
    add("--skills", metavar="DIR", action="append", default=[], help="offer the skills in this folder; repeatable")
    add("--ask", metavar="TOOL", action="append", default=[], help="this tool waits for approval; repeatable")
    add("--state", metavar="FILE", type=Path, help="take up the conversation in this file, and keep it there")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--serve", metavar="SOCKET", type=Path, help="serve the actions on a Unix socket until shutdown")
    where("--connect", metavar="SOCKET", type=Path, help="talk to the agent that is served there")


def main(options: argparse.Namespace) -> int:
    try:
        if options.connect:
            if given := [name for name in _OWN if getattr(options, name)]:
                raise UsageError(f"--{given[0].replace('_', '-')} belongs with --serve, not with --connect")
            ask(options.connect, {"action": "ping"})
            return _chat(options.message, partial(ask, options.connect))
        agent = _make(options)

        def answer(request: Any, stream: bool = False) -> dict[str, Any]:
            try:
                return _streamed(agent, request) if stream else dispatch(agent, request)
            finally:
                if options.state and request != {"action": "ping"}:
                    _save(agent, options.state)

        if not options.serve:
            return _chat(options.message, partial(answer, stream=True))
        if options.message:
            raise UsageError("--serve takes no message; send it with --connect")
        serve(options.serve, answer, lambda: print(f"listening at {printable(str(options.serve))}", flush=True))
        return PASSED
    except AgentError as error:
        raise UsageError(str(error)) from None


def _make(options: argparse.Namespace) -> Agent:
    if not options.model:
        raise UsageError("name a model with --model, or a served agent with --connect")
    if options.workspace and not options.workspace.is_dir():
        raise UsageError(f"{options.workspace} is not a folder")
    tools = workspace_tools(options.workspace) if options.workspace else []
    tools += skill_tools(*options.skills) if options.skills else []
    names = [tool.name for tool in tools]
    if unknown := [name for name in options.ask if name not in names]:
        raise UsageError(f"--ask names {unknown[0]}, but the agent's tools are: {', '.join(names) or 'none'}")
    agent = Agent(
        options.model,
        system=options.system,
        tools=[replace(tool, approval=tool.name in options.ask) for tool in tools],
        base_url=options.base_url,
        budget=Budget(folder=options.workspace) if options.workspace else None,
    )
    if options.state and options.state.exists():
        try:
            agent.restore(json.loads(decode_text(options.state.read_bytes())))
        except (OSError, ValueError, AgentError) as error:
            raise UsageError(f"{options.state} cannot be restored: {error}") from None
    elif options.state and not options.state.absolute().parent.is_dir():
        raise UsageError(f"{options.state} cannot be written: its folder does not exist")
    return agent


def _save(agent: Agent, file: Path) -> None:
    """Whole or not at all, so that a full disk cannot cost the conversation so far."""
    draft = None
    try:
        descriptor, draft = tempfile.mkstemp(dir=file.absolute().parent, prefix=f".{file.name}.")
        with open(descriptor, "w") as out:
            json.dump(agent.export(), out)
        os.replace(draft, file)
    except OSError as error:
        if draft:
            os.unlink(draft)
        raise InternalError(f"cannot write {file}: {error.strerror}") from None


def _streamed(agent: Agent, request: dict[str, Any]) -> dict[str, Any]:
    """As `dispatch`, but the model's text is printed as it comes, and so is left out of the result."""
    well_formed = request.keys() <= {"action", "message"} and isinstance(request.get("message", ""), str)
    if request["action"] != "send" or not well_formed:
        return dispatch(agent, request)
    stream, end = agent.stream(request.get("message")), ""
    try:
        for text in stream:
            print(printable(text), end="", flush=True)
            end = "\n"
        return {"ok": True, "result": to_builtins(replace(stream.reply, text=""))}
    except AgentError as error:
        return {"ok": False, "error": str(error)}
    finally:
        print(end=end)


def _chat(message: str | None, answer: Answerer) -> int:
    code = PASSED
    for line in _typed() if message is None else [message]:
        request = _request(line)
        if not _show(request, answer(request)):
            code = FAILED
        elif request["action"] == "shutdown":
            break
        elif request["action"] in ("approve", "deny") and not answer({"action": "pending"})["result"]:
            code = code if _show({"action": "send"}, answer({"action": "send"})) else FAILED
    return code


def _typed() -> Iterator[str]:
    read: Callable[[], str] = partial(input, "> " if sys.stdin.isatty() else "")
    sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        while True:
            if line := read().strip().removeprefix("\ufeff"):
                yield line
    except EOFError:
        return


def _request(line: str) -> dict[str, Any]:
    """`/ACTION {JSON}` gives any fields. `/approve ID` and `/deny ID REASON` are short for theirs."""
    if not line.startswith("/"):
        return {"action": "send", "message": line}
    action, _, rest = line[1:].partition(" ")
    try:
        return {**json.loads(rest), "action": action}
    except (ValueError, TypeError):
        if action == "send" and rest:
            return {"action": action, "message": rest}
        return {**dict(zip(("id", "reason"), rest.split(maxsplit=1), strict=False)), "action": action}


def _show(request: dict[str, Any], response: dict[str, Any]) -> bool:
    """Answers go to stdout, and everything about them to stderr."""
    result = response.get("result")
    if not response["ok"]:
        _remark(response["error"])
    elif request["action"] != "send":
        print("ok" if result is None else json.dumps(result, indent=2), flush=True)
    elif result:
        for call in result["tool_calls"]:
            _remark(f"[{call['tool']} {json.dumps(call['args'])}{' failed' if call['is_error'] else ''}]")
        if result["text"]:
            print(printable(result["text"]), flush=True)
        for call in result["pending"]:
            _remark(f"[{call['tool']} {json.dumps(call['args'])} waits: /approve {call['id']} or /deny {call['id']}]")
    return bool(response["ok"])


def _remark(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
