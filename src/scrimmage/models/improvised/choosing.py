"""Decides where the model does something other than the usual, and records that."""

from collections import Counter

from scrimmage.exchange.choices import REPLY, AgentMove, Choices, TourPlan
from scrimmage.models.improvised.conversations import Conversation
from scrimmage.models.improvised.moves import Move
from scrimmage.models.improvised.reading import Reading

TOUR = 1

_MOST_IN_A_TOUR = 80
_TOURS_OF_AN_AGENT = 3
"""In how many of its conversations an agent tries its tools."""
_MOST_DRAWN = 12
_MOST_DRAWN_IN_A_CONVERSATION = 4
_CHANCE = 0.65


class MoveChooser:
    def __init__(
        self,
        choices: Choices,
        boldness: int = 0,
        seed: int = 0,
        by_seed: bool = False,
        plan: TourPlan | None = None,
    ) -> None:
        self.varies_scripts = plan is None
        self._plan = plan
        self._wanted = list(plan.wanted) if plan else []
        self._choices = choices
        self._boldness = boldness
        self._seed = seed
        self._by_seed = by_seed
        self._given = _by_conversation(choices.given(REPLY))
        self._made: Counter[tuple[str, ...]] = Counter()
        self._unusual: Counter[Conversation] = Counter()
        self._recorded: Counter[Conversation] = Counter()
        """Up to which of its sites."""

    def choose(self, reading: Reading, moves: dict[str, Move], usual: Move, conversation: Conversation) -> Move:
        """For the conversation's next site."""
        place = len(conversation.moves)
        given = self._given.get(conversation.name, [])
        others = [move for move in moves.values() if move.name != usual.name]
        if place < len(given):
            move = moves.get(given[place], usual)
        elif self._plan:
            move = self._guided(self._plan, reading, moves, usual, conversation)
        elif self._boldness == TOUR:
            move = self._toured(reading, list(moves.values()), usual, conversation)
        else:
            move = self._drawn(others, conversation) or usual
        self._made[_key(reading, move, conversation)] += 1
        if move.name == usual.name:
            return usual
        self._record(move, conversation)
        return move

    def _guided(
        self, plan: TourPlan, reading: Reading, moves: dict[str, Move], usual: Move, conversation: Conversation
    ) -> Move:
        for wanted in self._wanted:
            if wanted.agent == conversation.agent and wanted.move in moves:
                self._wanted.remove(wanted)
                return moves[wanted.move]

        def is_open(move: Move) -> bool:
            if plan.also == "nothing" or AgentMove(conversation.agent, move.name) in plan.shunned:
                return False
            if _passes_on(move):
                return True
            return plan.also == "tools" and not self._made[_key(reading, move, conversation)]

        return self._toured(reading, list(filter(is_open, moves.values())), usual, conversation)

    def _toured(self, reading: Reading, moves: list[Move], usual: Move, conversation: Conversation) -> Move:
        def is_due(move: Move) -> bool:
            most = 1 if _passes_on(move) else _TOURS_OF_AN_AGENT
            return move.name not in conversation.moves and self._made[_key(reading, move, conversation)] < most

        def turn(move: Move) -> tuple[bool, bool]:
            offers = move.offers
            return any(offer.is_to_the_user for offer in offers), any(offer.purpose == "handoff" for offer in offers)

        if self._unusual.total() >= _MOST_IN_A_TOUR:
            return usual
        stops = sorted((move for move in moves if move.boldness == 1 and not move.ends), key=turn)
        stops += [move for move in moves if move.boldness == 1 and move.parts and move.parts[0].variation.items > 1]
        if usual.words and usual.parts:  # A stop word would keep the next agent from its turn.
            stops += [move for move in moves if move.name == "answers"]
        return next(filter(is_due, stops), usual)

    def _drawn(self, moves: list[Move], conversation: Conversation) -> Move | None:
        levels = sorted({move.boldness for move in moves if move.boldness <= self._boldness})
        is_spent = self._unusual.total() >= _MOST_DRAWN or self._unusual[conversation] >= _MOST_DRAWN_IN_A_CONVERSATION
        if is_spent or not levels:
            return None
        random = self._choices.random(self._seed, conversation.site(len(conversation.moves) + 1))
        if random.random() > _CHANCE:
            return None
        level = random.choice(levels)
        return random.choice([move for move in moves if move.boldness == level])

    def _record(self, move: Move, conversation: Conversation) -> None:
        number = len(conversation.moves) + 1
        for earlier in range(self._recorded[conversation] + 1, number):
            self._choices.record(REPLY, conversation.site(earlier), "", self._by_seed)
        self._choices.record(REPLY, conversation.site(number), move.name, self._by_seed)
        self._recorded[conversation] = number
        self._unusual[conversation] += 1


def _passes_on(move: Move) -> bool:
    return bool(move.target or move.ends or move.offers[0].passes_work)


def _key(reading: Reading, move: Move, conversation: Conversation) -> tuple[str, ...]:
    """Agents that have one name are told apart by their tools."""
    return conversation.agent, move.name, *(offer.name for offer in reading.offers)


def _by_conversation(given: dict[str, str]) -> dict[str, list[str]]:
    """In the order of their numbers, whatever those are, so that leaving one out closes the gap."""
    numbered = []
    for site, move in given.items():
        name, _, number = site.rpartition("#")
        numbered.append((int(number) if number.isdecimal() else 0, name, move))
    moves: dict[str, list[str]] = {}
    for _, name, move in sorted(numbered):
        moves.setdefault(name, []).append(move)
    return moves
