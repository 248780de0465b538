"""The replies of several runs as one tree: under each are those that followed it in a conversation."""

from collections.abc import Sequence

from msgspec import Struct

from scrimmage.history.marks import marks_in
from scrimmage.search.retold.turns import Turn
from scrimmage.text.encoding import encode
from scrimmage.wire.model import Reply


class Node(Struct, eq=False):
    """One reply, with the requests that are to get it."""

    parent: "Node | None"
    turns: list[list[Turn]]
    """For each run."""
    reply: Reply | None = None
    """None if faults kept every run from getting it."""
    children: "list[Node]" = []
    starts_a_rule: bool = False
    """It cannot be a later step of the rule that gives its parent."""
    lost: set[str] = set()
    """The marks that a fault kept from its request. A request that has any of them is for its twin."""
    twin: "Node | None" = None
    """The same point of another run, where one of the two had lost marks."""

    @property
    def all_turns(self) -> list[Turn]:
        return [turn for turns in self.turns for turn in turns]

    @property
    def part(self) -> tuple[str, str]:
        first = self.all_turns[0]
        return first.agent, first.lane


def grow(runs: Sequence[list[Turn]]) -> dict[Turn, Node]:
    """Where two runs had different replies at the same point, the first run's counts, unless it had lost work."""
    nodes: dict[Turn, Node] = {}
    roots: list[Node] = []
    for run, turns in enumerate(runs):
        keys = {turn.key for turn in turns}
        for turn in turns:
            parent = nodes[turn.follows] if turn.follows else None
            siblings = parent.children if parent else roots
            own = [node for node in siblings if node.part == (turn.agent, turn.lane)]
            node = _asked_again(turn, run, own) or _counterpart(turn, run, own, keys)
            lost = _lost(node, turn, run) if node else set()
            if node is None or lost:
                twin = node
                node = Node(parent, [[] for _ in runs], twin=twin)
                siblings.append(node)
                if twin:
                    twin.twin = node
                    twin.lost = lost
            node.turns[run].append(turn)
            node.reply = node.reply or turn.reply
            nodes[turn] = node
    return nodes


def substance(reply: Reply | None) -> bytes:
    """Without ids and usage."""
    if reply is None:
        return b""
    hosted = [(call.name, call.args) for call in reply.hosted]
    return encode([reply.text, hosted, [(call.name, call.args) for call in reply.calls]])


def _asked_again(turn: Turn, run: int, siblings: list[Node]) -> Node | None:
    """After a failure or a restart."""
    for node in reversed(siblings):
        earlier = node.turns[run]
        is_same_request = any(one.key == turn.key for one in earlier)
        had = next((one.reply for one in earlier if one.reply), None)
        if is_same_request:
            return node if not (had and turn.reply) or substance(had) == substance(turn.reply) else None
        if node.parent and had and substance(had) == substance(turn.reply):
            return node
    return None


def _counterpart(turn: Turn, run: int, siblings: list[Node], keys: set[str]) -> Node | None:
    """The same point of an earlier run. A fault there may have changed what the request holds, and so the reply."""
    free = [node for node in siblings if not (node.turns[run] or node.lost)]
    for node in free:
        if any(one.key == turn.key for one in node.all_turns):
            return node
    unclaimed = [node for node in free if not any(one.key in keys for one in node.all_turns)]
    alike = [node for node in unclaimed if not node.reply or _tools(node.reply) == _tools(turn.reply)]
    marks = marks_in(turn.whole_text)
    return max(alike, key=lambda node: len(marks & marks_in(node.all_turns[0].whole_text)), default=None)


def _lost(node: Node, turn: Turn, run: int) -> set[str]:
    """The marks that this turn passes on, and that never came to its counterpart."""
    if node.turns[run] or node.reply is None or turn.reply is None:
        return set()
    passed_on = marks_in(turn.whole_text) & marks_in(substance(turn.reply).decode())
    return passed_on.difference(*(marks_in(one.whole_text) for one in node.all_turns))


def _tools(reply: Reply | None) -> list[str]:
    return [call.name for call in reply.calls] if reply else []
