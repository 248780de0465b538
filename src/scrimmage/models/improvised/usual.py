"""The move that the model makes when it is left to itself. It aims to bring the team to a good end, and soon."""

from collections import Counter
from collections.abc import Iterator

from scrimmage.models.improvised.conversations import Conversation
from scrimmage.models.improvised.formats.format import TEXT
from scrimmage.models.improvised.formats.recognition import is_a_complaint
from scrimmage.models.improvised.moves import Move, Part, calling, saying
from scrimmage.models.improvised.reading import Reading
from scrimmage.models.improvised.verdicts import USUAL_STOP_WORDS, leaning

PATIENCE = 4
"""How many questions of one conversation get the same kind of answer, before it looks like a loop."""
_ROUNDS = 6
"""The same for conversations in one role, each of which is handed the model's earlier work."""
_MOST_OPENINGS = 4


class Habits:
    def __init__(self) -> None:
        self._ended: Counter[str] = Counter()
        """By role."""
        self._openings: Counter[str] = Counter()
        """How often each agent has begun by delegating."""
        self._passed_on: set[tuple[str, str]] = set()

    def usual(self, reading: Reading, moves: dict[str, Move], conversation: Conversation) -> Move | None:
        """None if the request demands a call, and none may be made."""
        if conversation.has_ended:
            conversation.pressure += PATIENCE if _is_refused(reading) else 1
        plain = [move for move in moves.values() if move.boldness == 1]
        endings = list(_endings(reading, moves))
        if not endings:
            return _least_used(plain, reading, conversation) or _forced(reading)
        delegations = [move for move in plain if move.target or _has(move, "delegation")]
        is_first = not conversation.moves and (conversation.role, "") not in self._passed_on
        # Each of its requests may look like a new conversation, so there is a limit to that too.
        is_early = self._openings[conversation.agent] < _MOST_OPENINGS
        if is_first and is_early and delegations and not _carries_work(endings[0], reading):
            self._openings[conversation.agent] += 1
            return delegations[0]
        tries = conversation.pressure // PATIENCE
        if reading.heard and not conversation.moves:
            tries = self._ended[conversation.role] // _ROUNDS
        # Another agent may be the one that can end. Each is tried once, so that two do not pass the work to and fro.
        onward = [move for move in plain if not move.ends and (conversation.role, move.name) not in self._passed_on]
        endings += [move for move in onward if move.target or _has(move, "handoff")][:1]
        return endings[tries % len(endings)]

    def note(self, move: Move, conversation: Conversation) -> None:
        conversation.moves.append(move.name)
        conversation.has_ended = move.ends
        if move.ends:
            self._ended[conversation.role] += 1
        else:
            self._passed_on |= {(conversation.role, move.name), (conversation.role, "")}


def _endings(reading: Reading, moves: dict[str, Move]) -> Iterator[Move]:
    """The ways to end, the likeliest first."""
    plain = [move for move in moves.values() if move.boldness == 1]
    answers = [move for move in plain if move.ends and not _has(move, "finish")]
    finishes = [move for move in plain if _has(move, "finish")]
    content = [move for move in answers if move.words and leaning(move.words) > 0]
    others = [move for move in answers if not move.words]
    if any(_has(move, "answer") for move in answers) or reading.calling:
        yield from content + others + finishes
    elif reading.must_call or not content:
        yield from finishes + others
    else:
        yield from content + finishes
    yield from (move for move in plain if any(offer.is_to_the_user for offer in move.offers))
    if not answers:
        return
    if not reading.must_call:
        others_asked = [
            shape for shape in reading.shapes[1:] if shape.name != "block" and not reading.forbidden_in(shape)
        ]
        yield from (Move(f"answers as {shape.name}", 1, (Part(shape),)) for shape in others_asked)
        if reading.shapes[0] == TEXT:
            yield from (saying(word) for word in USUAL_STOP_WORDS if word not in reading.verdicts)
    yield from (move for move in moves.values() if move.ends and move.boldness == 2 and move.parts[0].variation.fixed)


def _is_refused(reading: Reading) -> bool:
    """Whether the team asks again with a complaint, or with nothing new at all."""
    last = reading.prompt.messages[-1:]
    return any(message.role == "assistant" or is_a_complaint(message.text) for message in last)


def _carries_work(move: Move, reading: Reading) -> bool:
    """A manager that can only say that it has finished must first have something done."""
    form = reading.form(move.parts[0].subject)
    return form.has_text and not form.targets


def _least_used(moves: list[Move], reading: Reading, conversation: Conversation) -> Move | None:
    """Where it cannot end, each speaker or tool gets its turn."""
    transcript = f"{reading.context.instructions}\n{reading.context.request}"

    def uses(move: Move) -> tuple[int, int]:
        spoken = transcript.count(f"{move.target}:") if move.target else 0
        return conversation.moves.count(move.name), spoken

    return min(moves, key=uses, default=None)


def _forced(reading: Reading) -> Move | None:
    """A hand-off to an agent whose name it must make up."""
    return next((calling(Part(offer)) for offer in reading.callable if offer.passes_work), None)


def _has(move: Move, purpose: str) -> bool:
    return any(offer.purpose == purpose for offer in move.offers)
