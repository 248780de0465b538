"""How far a conversation has got in an agent's script, read from the request alone.

Nothing is counted between requests, so retries, restarts and concurrent conversations cannot shift a step.
Only who said what is remembered, since a request does not tell.
"""

from collections.abc import Iterable

from msgspec import Struct

from scrimmage.models.script.entries import Entry, Groups, Signature, signature_of
from scrimmage.models.script.recognition import Authors, is_reply, is_unchanged
from scrimmage.wire.model import Message

_REACT_ACTION = "Action Input:"
_NOTHING = Message("system")
_MOST_PIECES = 3
"""Into which a stream splits a text."""


class Position(Struct, frozen=True):
    """One step of an entry, or the end of it."""

    entry: Entry
    step: int
    groups: Groups

    @property
    def is_past_the_end(self) -> bool:
        return self.step >= len(self.entry.steps)

    def next(self) -> "Position":
        return Position(self.entry, self.step + 1, self.groups)

    def said(self, message: Message, exactly: bool = False) -> bool:
        """Whether the message is this step's reply."""
        if self.is_past_the_end:
            return False
        fits = is_unchanged if exactly else is_reply
        return any(fits(speech, message) for speech in self.entry.speeches(self.step, self.groups))


class Progress(Struct):
    """The state after reading some of a conversation."""

    opening: str
    """The first user text."""
    positions: list[Position] = []
    """The next step, under each entry that fits the replies so far. Entries may begin alike."""
    user_text: str = ""
    """The latest."""
    unanswered: bool = True
    """No entry has answered that text yet."""
    called_a_tool: bool = False
    """The agent's last reply did."""
    first_steps: list[Position] | None = None
    """Those with which an entry could start here, once they have been looked for."""

    @property
    def next_step(self) -> Position | None:
        """If the conversation is part of the way through an entry."""
        if self.positions and not self.positions[0].is_past_the_end:
            return self.positions[0]
        return None

    def may_start(self, entry: Entry) -> bool:
        """An entry that reads the latest user text answers only a new one."""
        if self.unanswered or entry.order:
            return True
        if entry.latest is not None:
            return False
        if entry.is_stateless or entry.rule.sees is not None or not self.called_a_tool:
            return True
        # At a tool's result, it may take over from another entry, as when a framework withdraws the tools.
        reads_tools = entry.rule.when is not None and entry.rule.when.tools is not None
        return reads_tools and all(position.entry is not entry for position in self.positions)

    def groups(self, entry: Entry) -> Groups | None:
        return entry.groups(self.opening, self.user_text)

    def hear(self, user_text: str) -> None:
        self.user_text = user_text
        self.unanswered = True
        self.first_steps = None

    def advance(self, said: list[Position], called_a_tool: bool) -> None:
        self.positions = [position.next() for position in said]
        self.unanswered = False
        self.called_a_tool = called_a_tool
        self.first_steps = None


def progress_of(agent: str, entries: list[Entry], opening: str, messages: list[Message], authors: Authors) -> Progress:
    """`entries` have steps, and come in the order in which they would answer now."""
    progress = Progress(opening)
    turn = -1
    unplaced: list[str] = []  # Gemini's clients keep each chunk of a streamed reply as a message of its own.
    before = _NOTHING
    for message in messages:
        follows_a_reply = before.role == "assistant"
        follows_a_call = bool(before.calls)
        before = message
        role = message.role
        if role == "user":
            progress.hear(message.text)
            unplaced = []
            if _REACT_ACTION in message.text and not progress.positions:
                _read_scratchpad(entries, progress)
        elif role == "assistant" and entries:
            turn += 1
            if not (progress.positions or _first_steps(entries, progress) or signature_of(message)):
                continue
            if message.calls or not follows_a_reply:
                unplaced = []
            if follows_a_reply and not (message.text or message.calls):  # The chunk that closes a stream.
                continue
            if follows_a_call and message.calls and not signature_of(message):  # One more of its parallel calls.
                continue
            if authors.is_anothers(agent, turn, progress.user_text, message) and not signature_of(message):
                continue
            said = _steps_that_said(message, entries, progress)
            text = message.text
            for piece in reversed(unplaced):
                text = piece + text
                said = said or _steps_that_said(Message("assistant", text), entries, progress)
            if said:
                progress.advance(said, called_a_tool=bool(message.calls))
                unplaced = []
            else:
                unplaced = [*unplaced, message.text][1 - _MOST_PIECES :]
    return progress


def _steps_that_said(reply: Message, entries: list[Entry], progress: Progress) -> list[Position]:
    """None at all for another agent's reply."""
    if signature := signature_of(reply):
        return _signed_steps(signature, entries, progress)
    going_on = _ending_with(reply, progress.positions)
    if going_on or progress.next_step:
        return going_on
    return _ending_with(reply, _first_steps(entries, progress))


def _ending_with(reply: Message, starts: Iterable[Position]) -> list[Position]:
    """A reply that begins with hosted calls is known by the step with which it ends."""
    found = []
    for position in starts:
        while position.step in position.entry.run_on and not position.said(reply):
            position = position.next()
        if position.said(reply):
            found.append(position)
    if len(found) > 1:  # Conversations may differ only in the arguments of a call.
        return [position for position in found if position.said(reply, exactly=True)] or found
    return found


def _signed_steps(signature: Signature, entries: list[Entry], progress: Progress) -> list[Position]:
    """Earlier steps may be missing, as when a framework trims its history."""
    starts_anew = progress.unanswered and (signature.step == 0 or progress.next_step is None)
    if not starts_anew:
        for position in progress.positions:
            if position.entry.id == signature.entry:
                return [Position(position.entry, signature.step, position.groups)]
    return [
        Position(entry, signature.step, progress.groups(entry) or ())
        for entry in entries
        if entry.id == signature.entry
    ]


def _first_steps(entries: list[Entry], progress: Progress) -> list[Position]:
    if progress.first_steps is None:
        progress.first_steps = []
        for entry in entries:
            if progress.unanswered or entry.latest is None:
                groups = progress.groups(entry)
                if groups is not None:
                    progress.first_steps.append(Position(entry, 0, groups))
    return progress.first_steps


def _read_scratchpad(entries: list[Entry], progress: Progress) -> None:
    """Some ReAct agents send one user text that quotes their earlier actions."""
    for first in _first_steps(entries, progress):
        if last := _last_quoted(first, progress.user_text):
            progress.advance([last], called_a_tool=True)
            return


def _last_quoted(position: Position, scratchpad: str) -> Position | None:
    """The last of the steps from here on whose actions the text quotes, in order and with none left out."""
    last = None
    while not position.is_past_the_end:
        texts = [speech.text.strip() for speech in position.entry.speeches(position.step, position.groups)]
        quoted = [text for text in texts if _REACT_ACTION in text and text in scratchpad]
        if not quoted:
            break
        _, _, scratchpad = scratchpad.partition(quoted[0])
        last = position
        position = position.next()
    return last
