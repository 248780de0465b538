"""Keeps what the model sees within a size."""

from pathlib import Path

from msgspec import Struct

from scrimmage.agent.records import Listener, Message, State
from scrimmage.usage import CHARACTERS_PER_TOKEN

OUTPUT_FOLDER = ".scrimmage/output"
_PREVIEW_CHARS = 200
_NOTE_CHARS = 160
"""At most what the note that names the file takes."""


class Budget(Struct, frozen=True):
    context_tokens: int = 100_000
    """Old turns are compressed when the conversation passes this."""
    tool_output_chars: int = 20_000
    """Longer output goes to a file, and the model gets its start and the file's path."""
    folder: str | Path = "."
    """The workspace, so that `read_file` reaches those files."""


def admit(budget: Budget, output: str, tell: Listener) -> str:
    """A tool's output as the model gets it."""
    if len(output) <= budget.tool_output_chars:
        return output
    return _externalize(budget, output, min(budget.tool_output_chars // 2, 2000), tell)


def fit(budget: Budget, state: State, fixed_chars: int, tell: Listener) -> None:
    """Compresses old turns, then moves the current turn's older output to files, until the rest fits."""
    limit = budget.context_tokens * CHARACTERS_PER_TOKEN
    size = fixed_chars + len(state.summary) + sum(map(_size, state.messages[state.summarised :]))
    if size <= limit:
        return
    size = _compress(state, size, limit, tell)
    for message in state.messages[state.summarised : -1]:
        output = message.content or ""
        if size > limit and message.role == "tool" and len(output) > _PREVIEW_CHARS + _NOTE_CHARS:
            message.content = _externalize(budget, output, _PREVIEW_CHARS, tell)
            size -= len(output) - len(message.content)


def _compress(state: State, size_before: int, limit: int, tell: Listener) -> int:
    """Replaces the oldest turns with a line each in the summary. Returns the context's new size."""
    messages = state.messages
    first = state.summarised
    size = size_before
    # A result that is still to come must have a place that the model sees.
    awaited = [place for place, approval in state.approvals.items() if approval.status == "pending"]
    for next_turn in range(first + 1, min(awaited, default=len(messages))):
        # Going down to half leaves the prompt's start alone for a while, which providers' caches reward.
        if messages[next_turn].role == "user" and size > limit // 2:
            turn = messages[state.summarised : next_turn]
            size -= len(state.summary) + sum(map(_size, turn))
            state.summary = _newest_lines(state.summary + _digest(turn), limit // 8)
            state.summarised = next_turn
            size += len(state.summary)
    if state.summarised > first:
        sizes = {"tokens_before": size_before // CHARACTERS_PER_TOKEN, "tokens_after": size // CHARACTERS_PER_TOKEN}
        tell("context.compressed", {"messages": state.summarised - first, **sizes})
    return size


def _externalize(budget: Budget, output: str, preview: int, tell: Listener) -> str:
    from hashlib import sha256

    raw = output.encode(errors="replace")
    path = f"{OUTPUT_FOLDER}/{sha256(raw).hexdigest()[:12]}.txt"  # Agents that share a workspace cannot collide.
    try:
        Path(budget.folder, OUTPUT_FOLDER).mkdir(parents=True, exist_ok=True)
        Path(budget.folder, path).write_bytes(raw)
    except OSError as error:
        tell("observed.warning", {"message": f"output stays in the context: {path}: {error.strerror}"})
        return output
    tell("context.externalized", {"path": path, "chars": len(output)})
    return f"{output[:preview]}\n[All {len(output)} characters are in {path}. read_file takes an offset and a limit.]"


def _size(message: Message) -> int:
    size = len(message.content or "")
    for call in message.tool_calls:
        size += len(call.function.name) + len(call.function.arguments)
    return size


def _digest(turn: list[Message]) -> str:
    """One line for a turn. No model writes it, so it costs nothing and is the same in every run."""

    def start(message: Message) -> str:
        return " ".join((message.content or "")[:_PREVIEW_CHARS].split())

    tools = ", ".join(dict.fromkeys(call.function.name for message in turn for call in message.tool_calls))
    line = f"- Asked: {start(turn[0])}"
    if tools:
        line += f" | Called: {tools}"
    return f"{line} | Ended: {start(turn[-1])}\n"


def _newest_lines(text: str, chars: int) -> str:
    return text if len(text) <= chars else text[-chars - 1 :].partition("\n")[2]
