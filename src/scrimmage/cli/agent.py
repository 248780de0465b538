"""`scrimmage agent`: a chat with the built-in agent, here or behind a socket."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from scrimmage.agent import AgentError
from scrimmage.agent.actions import ACTIONS
from scrimmage.agent.chat import chat
from scrimmage.agent.daemon import Answerer, ask, serve
from scrimmage.agent.local import LocalAgent, make_agent
from scrimmage.cli import FAILED, PASSED
from scrimmage.errors import UsageError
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
            return _chat(options.message, _connect(options))
        agent = _local_agent(options)
        if not options.serve:
            return _chat(options.message, partial(agent.answer, show=_print_piece))
        if options.message:
            raise UsageError("--serve takes no message; send it with --connect")
        serve(options.serve, agent.answer, lambda: print(f"listening at {printable(str(options.serve))}", flush=True))
        return PASSED
    except AgentError as error:
        raise UsageError(str(error)) from None


def _connect(options: argparse.Namespace) -> Answerer:
    for name in _OWN:
        if getattr(options, name):
            raise UsageError(f"--{name.replace('_', '-')} belongs with --serve, not with --connect")
    ask(options.connect, {"action": "ping"})
    return partial(ask, options.connect)


def _local_agent(options: argparse.Namespace) -> LocalAgent:
    if not options.model:
        raise UsageError("name a model with --model, or a served agent with --connect")
    agent = make_agent(options.model, options.base_url, options.system, options.workspace, options.skills, options.ask)
    return LocalAgent(agent, options.state)


def _chat(message: str | None, answer: Answerer) -> int:
    lines = _typed() if message is None else [message]
    code = PASSED
    for action, response in chat(lines, answer):
        if not response["ok"]:
            _remark(response["error"])
            code = FAILED
        elif action == "send":
            _print_reply(response["result"])
        else:
            _print_result(response.get("result"))
    return code


def _typed() -> Iterator[str]:
    prompt = "> " if sys.stdin.isatty() else ""
    sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
    with suppress(EOFError):
        while True:
            if line := input(prompt).strip().removeprefix("\ufeff"):
                yield line


def _print_piece(text: str) -> None:
    print(printable(text), end="", flush=True)


def _print_result(result: object) -> None:
    print("ok" if result is None else json.dumps(result, indent=2), flush=True)


def _print_reply(reply: dict[str, Any]) -> None:
    """The answer goes to stdout, and everything about it to stderr."""
    for call in reply["tool_calls"]:
        outcome = " failed" if call["is_error"] else ""
        _remark(f"[{call['tool']} {json.dumps(call['args'])}{outcome}]")
    if reply["text"]:
        print(printable(reply["text"]), flush=True)
    for call in reply["pending"]:
        _remark(f"[{call['tool']} {json.dumps(call['args'])} waits: /approve {call['id']} or /deny {call['id']}]")


def _remark(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
