"""The move that the model makes when it is left to itself. It aims to bring the team to a good end, and soon."""

from collections import Counter
from collections.abc import Iterator

from scrimmage.models.improvised.conversations import Conversation
from scrimmage.models.improvised.formats.format import TEXT
from scrimmage.models.improvised.formats.recognition import is_a_complaint
from scrimmage.models.improvised.moves import Move, Part, saying
from scrimmage.models.improvised.reading import Reading
from scrimmage.models.improvised.verdicts import USUAL_STOP_WORDS, leaning

_PATIENCE = 4
"""How many questions of one conversation get the same kind of answer, before it looks like a loop."""
_ROUNDS = 6
"""The same for conversations in one role, each of which is handed the model's earlier work."""
_MOST_OPENINGS = 4


class Habits:
    def __init__(self) -> None:
        self._latest: dict[Conversation, tuple[str, ...]] = {}
        """The ways to end among which each conversation's last move was chosen, if it was."""
        self._pressure: Counter[tuple[Conversation, tuple[str, ...]]] = Counter()
        """Grows each time that one of those did not end it."""
        self._rounds: Counter[str] = Counter()
        """By role."""
        self._openings: Counter[str] = Counter()
        """How often each agent has begun by delegating."""
        self._passed_on: set[tuple[str, str]] = set()
        """Each role with each move by which it has, and with the empty name."""

    def usual(self, reading: Reading, moves: dict[str, Move], conversation: Conversation) -> Move | None:
        """None if the request demands a call, and none may be made."""
        if conversation in self._latest:
            self._pressure[conversation, self._latest.pop(conversation)] += _PATIENCE if _is_refused(reading) else 1
        plain = [move for move in moves.values() if move.boldness == 1]
        endings = list(_endings(reading, moves))
        if not endings:
            return _least_used(plain, reading, conversation) or _blind_handoff(reading)
        if delegation := self._opening(reading, plain, endings[0], conversation):
            return delegation

        ways = self._latest[conversation] = (reading.format, endings[0].name)
        tries = self._pressure[conversation, ways] // _PATIENCE
        if reading.heard and not conversation.moves:
            tries = self._rounds[conversation.role] // _ROUNDS
            self._rounds[conversation.role] += 1
        # Another agent may be the one that can end. Each is tried once, so that two do not pass the work to and fro.
        untried = [move for move in plain if (conversation.role, move.name) not in self._passed_on]
        endings += [move for move in untried if move.target or move.has("handoff")][:1]
        return endings[tries % len(endings)]

    def note(self, move: Move, is_usual: bool, conversation: Conversation) -> None:
        conversation.moves.append(move.name)
        conversation.uses.update(part.tool for part in move.parts)
        if not is_usual:  # Then the usual move has not been tried.
            self._latest.pop(conversation, None)
        if not move.ends:
            self._passed_on |= {(conversation.role, move.name), (conversation.role, "")}

    def _opening(self, reading: Reading, plain: list[Move], ending: Move, conversation: Conversation) -> Move | None:
        """A manager that can only say that it has finished must first have something done."""
        delegations = [move for move in plain if move.target or move.has("delegation")]
        if conversation.moves or (conversation.role, "") in self._passed_on or not delegations:
            return None
        form = reading.form(ending.parts[0].subject)
        # Each of its requests may look like a new conversation in a new role, so there is a limit to that too.
        if (form.has_text and not form.targets) or self._openings[conversation.agent] >= _MOST_OPENINGS:
            return None
        self._openings[conversation.agent] += 1
        return delegations[0]


def _endings(reading: Reading, moves: dict[str, Move]) -> Iterator[Move]:
    """The ways to end, the likeliest first."""
    plain = [move for move in moves.values() if move.boldness == 1]
    finishes = [move for move in plain if move.has("finish") or move.signs_off]
    answers = [move for move in plain if move.ends and move not in finishes]
    content = [move for move in answers if move.words and leaning(move.words) > 0]
    others = [move for move in answers if not move.words]
    if any(move.has("answer") for move in answers) or reading.calling:
        yield from content + others + finishes
    elif content and not any(move.signs_off for move in finishes):
        yield from content + finishes
    else:
        yield from finishes + others
    yield from (move for move in plain if any(offer.is_to_the_user for offer in move.offers))
    if not answers:
        return
    yield from (move._replace(name=f"says only {move.words}", dress="") for move in content if move.dress)
    if not reading.must_call:
        for shape in reading.shapes[1:]:
            if shape.name != "block" and not reading.forbidden_in(shape):
                yield Move(f"answers as {shape.name}", 1, (Part(shape),))
        is_a_chat = any(message.role == "assistant" for message in reading.prompt.messages)
        if is_a_chat and reading.shapes[0] == TEXT:
            yield from (saying(word) for word in USUAL_STOP_WORDS if word not in reading.verdicts)
    yield from (move for move in moves.values() if move.ends and move.boldness > 1 and move.parts[0].variation.fixed)


def _is_refused(reading: Reading) -> bool:
    """Whether the team asks again with a complaint, or with nothing new at all."""
    last = reading.prompt.messages[-1:]
    return any(message.role == "assistant" or is_a_complaint(message.text) for message in last)


def _least_used(moves: list[Move], reading: Reading, conversation: Conversation) -> Move | None:
    """Where it cannot end, each speaker or tool gets its turn."""
    transcript = f"{reading.context.instructions}\n{reading.context.request}"

    def uses(move: Move) -> tuple[int, int]:
        spoken = transcript.count(f"{move.target}:") if move.target else 0
        return conversation.moves.count(move.name), spoken

    return min(moves, key=uses, default=None)


def _blind_handoff(reading: Reading) -> Move | None:
    """To an agent whose name it must make up."""
    handoffs = (offer for offer in reading.callable if offer.passes_work)
    return next((Move(f"calls {offer.name}", 1, (Part(offer),)) for offer in handoffs), None)
