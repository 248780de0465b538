"""The agent: a conversation, and the loop that asks the model and runs its tools."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from scrimmage.agent.budget import Budget, admit, fit
from scrimmage.agent.model import Answer, Model
from scrimmage.agent.records import (
    FORMAT,
    AgentError,
    Approval,
    Args,
    Listener,
    Message,
    Reply,
    Request,
    State,
    ToolCall,
    Usage,
)
from scrimmage.agent.tools import Tool, ToolError, check_args, parse_args
from scrimmage.text.json_text import as_text

Delegate = Callable[[State], Reply]
"""Answers the conversation's last message. It adds to the usage itself, since a turn that fails may have some."""

_WAITING = "This call has not run: it waits for a person's approval."
_UNFINISHED = "Error: this call did not finish."


class Stream:
    """Iterate over it for the text as it comes. Nothing is asked until then."""

    def __init__(self, turn: Generator[str, None, Reply]) -> None:
        self._turn = turn
        self._reply: Reply | None = None

    def __iter__(self) -> Iterator[str]:
        self._reply = (yield from self._turn) or self._reply

    @property
    def reply(self) -> Reply:
        """The whole reply, once whatever is left has come."""
        for _ in self:
            pass
        if self._reply is None:
            raise AgentError("this stream was cut short, so it has no reply")
        return self._reply


class Agent:
    """One conversation. Use it from one thread at a time."""

    def __init__(
        self,
        model: str | None = None,
        *,
        system: str = "",
        tools: Iterable[Tool] = (),
        base_url: str | None = None,
        api_key: str | None = None,
        backend: str | Callable[[str, str], str | Reply] | None = None,
        workspace: str | Path | None = None,
        timeout: float | None = None,
        budget: Budget | None = None,
        max_steps: int = 100,
        retries: int = 2,
        on_event: Listener = lambda type, data: None,
    ) -> None:
        """Give a `model`, or a `backend` that does each turn itself.

        That is a function of a message and the system prompt, or the name of a coding agent, such as "claude".
        Only a coding agent takes a `workspace`, in which its tools run without asking, and a `timeout` for a turn.
        """
        self._delegate: Delegate | None = None
        if isinstance(backend, str):
            from scrimmage.agent.coding_agent import CodingAgent  # It would slow the start of every other agent.

            self._delegate = CodingAgent(
                backend,
                model=model,
                system=system,
                base_url=base_url,
                api_key=api_key,
                workspace=workspace,
                timeout=timeout,
                retries=max(retries, 0),
                on_event=on_event,
            ).turn
        elif (model is None) == (backend is None):
            raise AgentError("an agent needs either a model or a backend")
        elif workspace is not None or timeout is not None:
            raise AgentError("workspace and timeout are for a backend that is a coding agent")
        elif backend is not None:
            self._delegate = _delegate_to(backend, system)
        elif model is not None:
            url = base_url or os.environ.get("OPENAI_BASE_URL")
            if not url:
                raise AgentError("nothing says where the model is; give a base URL, or set OPENAI_BASE_URL")
            self._model = Model(model, url, api_key or os.environ.get("OPENAI_API_KEY"), max(retries, 0))
        self._system = system
        self._budget = budget
        self._max_steps = max_steps
        self._on_event = on_event
        self._state = State.empty()
        self._tools: dict[str, Tool] = {}
        for tool in tools:
            self.add_tool(tool)

    def send(self, message: str | None = None) -> Reply:
        """Runs a turn to its end, or up to calls that need approval. With no message, it goes on after a decision."""
        return Stream(self._turn(message, stream=False)).reply

    def stream(self, message: str | None = None) -> Stream:
        """As `send`, with the text as it comes."""
        return Stream(self._turn(message, stream=True))

    @property
    def history(self) -> list[dict[str, Any]]:
        """Every message so far, in the form of Chat Completions."""
        messages: list[dict[str, Any]] = msgspec.to_builtins(self._state.messages)
        return messages

    @property
    def usage(self) -> Usage:
        return self._state.usage

    @property
    def tools(self) -> list[Tool]:
        return list(self._tools.values())

    @property
    def approvals(self) -> list[Approval]:
        """Every call that needed approval, decided or not."""
        return list(self._state.approvals.values())

    @property
    def pending(self) -> list[Approval]:
        return [approval for approval in self.approvals if approval.status == "pending"]

    def add_tool(self, tool: Tool) -> None:
        if self._delegate:
            raise AgentError(f"{tool.name} cannot be added: a backend brings its own tools")
        if tool.name in self._tools:
            raise AgentError(f"there is already a tool called {tool.name}")
        self._tools[tool.name] = tool

    def mock_tool(self, name: str, result: Any) -> None:
        """The tool now gives `result`, or what a function makes of the args. It still needs its approval."""
        if name not in self._tools:
            raise AgentError(self._no_tool(name))
        self._tools[name] = replace(self._tools[name], run=result if callable(result) else lambda args: result)

    def approve(self, id: str) -> ToolCall:
        """Runs a pending call."""
        place, approval = self._undecided(id)
        if approval.tool not in self._tools:
            raise AgentError(self._no_tool(approval.tool))
        self._state.approvals[place] = replace(approval, status="approved")
        return self._run(self._tools[approval.tool], approval.args, self._state.messages[place])

    def deny(self, id: str, reason: str = "") -> None:
        place, approval = self._undecided(id)
        self._state.approvals[place] = replace(approval, status="denied", reason=reason)
        self._state.messages[place].content = f"This call was denied, and did not run. {reason}".strip()

    def clear(self) -> None:
        """Forgets the conversation, its usage and its approvals. The tools stay."""
        self._state = State.empty()

    def export(self) -> dict[str, Any]:
        """The conversation as JSON data, for `restore`."""
        state: dict[str, Any] = msgspec.to_builtins(self._state, str_keys=True)
        return state

    def restore(self, state: dict[str, Any]) -> None:
        """Takes up an exported conversation. A damaged one is refused whole."""
        if isinstance(state, dict) and state.get("format", FORMAT) != FORMAT:
            raise AgentError(f"this state has format {state['format']}, and this Scrimmage reads format {FORMAT}")
        try:
            restored = msgspec.convert(state, State, str_keys=True)
        except msgspec.ValidationError as error:
            raise AgentError(f"this state is damaged: {error}") from None
        results = {place for place, message in enumerate(restored.messages) if message.role == "tool"}
        if not results.issuperset(restored.approvals) or not 0 <= restored.summarised <= len(restored.messages):
            raise AgentError("this state is damaged: it refers to messages that it lacks")
        self._state = restored

    def _turn(self, text: str | None, stream: bool) -> Generator[str, None, Reply]:
        started = time.monotonic()
        state = self._state
        messages = state.messages
        if text is not None:
            messages.append(Message("user", text))
        elif not messages or messages[-1].role != "tool":
            raise AgentError("there is nothing to go on from; send a message")
        messages_before = len(messages)
        pending_before = len(self.pending)
        usage = Usage()
        calls: list[ToolCall] = []
        try:
            if self._delegate:
                reply = self._delegate(state)
                yield reply.text
                messages.append(Message("assistant", reply.text))
                return Reply(reply.text or "", reply.tool_calls, self.pending, reply.usage, _since(started))
            for _ in range(self._max_steps):
                answer, used = yield from self._ask(stream)
                usage += used
                state.usage += used
                # Every call has its result from the start, so the conversation is valid wherever this is cut short.
                first = len(messages) + 1
                messages += [answer, *(Message("tool", _UNFINISHED, [], call.id) for call in answer.tool_calls)]
                for place, request in enumerate(answer.tool_calls, first):
                    calls += self._attempt(request, place)
                if not answer.tool_calls or len(self.pending) > pending_before:
                    return Reply(answer.content or "", calls, self.pending, usage, _since(started))
            raise AgentError(f"the model was still calling tools after {self._max_steps} steps")
        finally:
            # Steps that were taken stay, since their tools have run. A message that got no answer is taken back.
            if text is not None and len(messages) == messages_before:
                messages.pop()

    def _ask(self, stream: bool) -> Generator[str, None, Answer]:
        state = self._state
        if self._budget:
            offered = sum(len(tool.description) + len(str(tool.parameters)) for tool in self.tools)
            fit(self._budget, state, len(self._system) + offered, self._on_event)
        return (yield from self._model.ask(self._context(), self.tools, stream))

    def _context(self) -> list[Message]:
        """The messages that the model sees."""
        state = self._state
        system = self._system
        if state.summary:
            system += f"\n\nEarlier turns, in short:\n{state.summary}"
        recent = state.messages[state.summarised :]
        return [Message("system", system), *recent] if system else recent

    def _attempt(self, request: Request, place: int) -> list[ToolCall]:
        """The answered call, or none if it has to wait."""
        name = request.function.name
        result = self._state.messages[place]
        args: Args = {}
        try:
            args = parse_args(request.function.arguments)
            if name not in self._tools:
                raise ToolError(self._no_tool(name))
            tool = self._tools[name]
            check_args(tool, args)
        except ToolError as error:
            result.content = f"Error: {error}"
            return [ToolCall(request.id, name, args, str(error), is_error=True)]
        if _needs_approval(tool, args):
            # Not the model's id for the call, which some servers use again.
            self._state.approvals[place] = Approval(str(len(self._state.approvals) + 1), name, args)
            result.content = _WAITING
            return []
        return [self._run(tool, args, result)]

    def _run(self, tool: Tool, args: Args, result: Message) -> ToolCall:
        started = time.monotonic()
        result.content = _UNFINISHED
        failed = False
        try:
            value = tool.run(args)
            output = as_text(value)
        except ToolError as error:
            failed = True
            value = str(error)
            output = f"Error: {error}"
        if self._budget:
            output = admit(self._budget, output, self._on_event)
        result.content = output
        return ToolCall(result.tool_call_id or "", tool.name, args, value, failed, _since(started))

    def _undecided(self, id: str) -> tuple[int, Approval]:
        for place, approval in self._state.approvals.items():
            if approval.id == id:
                if approval.status != "pending":
                    raise AgentError(f"call {id} is already {approval.status}")
                return place, approval
        raise AgentError(f"no call with the id {id} awaits approval")

    def _no_tool(self, name: str) -> str:
        if not self._tools:
            return f"no tool is called {name}; there is none"
        return f"no tool is called {name}; there are {', '.join(self._tools)}"


def _delegate_to(backend: Callable[[str, str], str | Reply], system: str) -> Delegate:
    if not callable(backend):
        raise AgentError(f"a backend is a coding agent's name or a function, and {backend!r} is neither")

    def turn(state: State) -> Reply:
        answer = backend(state.messages[-1].content or "", system)
        reply = answer if isinstance(answer, Reply) else Reply(answer)
        state.usage += reply.usage
        return reply

    return turn


def _needs_approval(tool: Tool, args: Args) -> bool:
    if callable(tool.approval):
        return tool.approval(args)
    return tool.approval


def _since(started: float) -> float:
    return round((time.monotonic() - started) * 1000, 3)
