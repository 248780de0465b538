"""`scrimmage agent`: a chat with the built-in agent or a coding agent, here or behind a socket."""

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
from scrimmage.agent.local import Blueprint
from scrimmage.agent.sessions import Sessions
from scrimmage.cli import FAILED, PASSED
from scrimmage.coding_agents import CODING_AGENTS
from scrimmage.errors import UsageError
from scrimmage.text.terminal import printable

_AGENT = ("model", "backend", "base_url", "system", "workspace", "timeout", "skills", "ask")
"""The options that make an agent, which one behind a socket has had already."""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"A message that starts with / is an action, as in /approve 1. Actions: {', '.join(ACTIONS)}."
    add = parser.add_argument
    add("message", nargs="?", help="send this and exit; without it, each line of stdin is a message")
    add("--model", help="the model's name; its key is $OPENAI_API_KEY, or a coding agent's own")
    add("--backend", metavar="NAME", help=f"hand each turn to this coding agent: {', '.join(CODING_AGENTS)}")
    add("--timeout", metavar="SECONDS", type=float, help="the limit for a coding agent's turn (default: 600)")
    add("--base-url", metavar="URL", help="where the model is (default: $OPENAI_BASE_URL, or a coding agent's own)")
    add("--system", metavar="TEXT", default="", help="the system prompt")
    add("--workspace", metavar="DIR", type=Path, help="let it read, write and run commands in this folder")
    add("--skills", metavar="DIR", action="append", default=[], help="offer the skills in this folder; repeatable")
    add("--ask", metavar="TOOL", action="append", default=[], help="this tool waits for approval; repeatable")
    add("--state", metavar="FILE", type=Path, help="take up the sessions in this file, and keep them there")
    add("--session", metavar="NAME", help="talk in this session, which /session_add NAME makes")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--serve", metavar="SOCKET", type=Path, help="serve the actions on a Unix socket until shutdown")
    where("--connect", metavar="SOCKET", type=Path, help="talk to the agent that is served there")


def main(options: argparse.Namespace) -> int:
    try:
        if options.connect:
            return _chat(options, _connect(options))
        sessions = Sessions(_blueprint(options), options.state)
        if not options.serve:
            return _chat(options, partial(sessions.answer, show=_print_piece))
        if options.message:
            raise UsageError("--serve takes no message; send it with --connect")
        if options.session is not None:
            raise UsageError("--session belongs with --connect, not with --serve")
        serve(options.serve, sessions.answer, partial(_print_piece, f"listening at {options.serve}\n"))
        return PASSED
    except AgentError as error:
        raise UsageError(str(error)) from None


def _connect(options: argparse.Namespace) -> Answerer:
    for name in (*_AGENT, "state"):
        if getattr(options, name):
            raise UsageError(f"--{name.replace('_', '-')} belongs with --serve, not with --connect")
    ask(options.connect, {"action": "ping"})
    return partial(ask, options.connect)


def _blueprint(options: argparse.Namespace) -> Blueprint:
    if not options.model and options.backend is None:
        raise UsageError("name a model with --model, a coding agent with --backend, or a served agent with --connect")
    if options.timeout is not None and options.backend is None and not options.serve:
        raise UsageError("--timeout belongs with --backend")
    return Blueprint(**{name: getattr(options, name) for name in _AGENT}, on_event=_print_warning)


def _chat(options: argparse.Namespace, answer: Answerer) -> int:
    if options.session is not None:
        found = answer({"action": "ping", "session": options.session})
        if not found["ok"]:
            raise UsageError(found["error"])
    lines = _typed() if options.message is None else [options.message]
    code = PASSED
    for action, response in chat(lines, answer, options.session):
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


def _print_warning(type: str, data: dict[str, Any]) -> None:
    if type == "observed.warning":
        _remark(f"[{data['message']}]")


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
