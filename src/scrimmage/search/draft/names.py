"""Gives each agent the name that a person would."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

from scrimmage.history.handoffs import tool_target
from scrimmage.models.naming import first_words, is_telling, stated_role
from scrimmage.search.draft.probes import MadeMove
from scrimmage.search.draft.team import Member, Text, doer_in
from scrimmage.text.words import slug

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ONE_WORD = re.compile(r"(?!(?:yes|no|ok|true|false|approved?|done)$)[a-z][a-z_-]{2,30}")
"""A reply that picks who goes next, as a router's does."""
_ASKING = re.compile(r"^(?:ask|call|consult|invoke|run|use)[_-](?:the[_-])?|[_-]tool$", re.IGNORECASE)


def names_for(members: list[Member], moves: Iterable[MadeMove], taken: Iterable[str]) -> dict[Member, str]:
    calls = [made for made in moves if made.callee or made.heard_by]
    names = {member: member.guess for member in members if member.is_named}
    used = {*taken, *names.values()}
    for member in members:
        if member not in names:
            candidates = map(slug, _candidates(member, [other for other in members if other is not member], calls))
            names[member] = next(name for name in candidates if name and name not in used)
            used.add(names[member])
    return names


def _candidates(member: Member, others: list[Member], calls: list[MadeMove]) -> Iterator[str]:
    """The best first. What its colleagues call it is likely its name in the source, too."""
    namesakes = [other for other in others if other.guess == member.guess]
    text = _telling_text(member)
    has_a_role = bool(stated_role("\n".join(text.sentences)))
    for made in calls:
        if made.callee is member and (made.passes_work or not has_a_role):
            yield _WORD_START.sub("-", _name_in(made))
    own_calls = [made for made in calls if made.member is member and made.callee]
    if not has_a_role:
        yield from ("manager" if made.said.calls else "orchestrator" for made in own_calls if made.passes_work)
        replies_before = [made.turn.reply for made in calls if made.heard_by is member]
        yield from filter(_ONE_WORD.fullmatch, (reply.text for reply in replies_before if reply))
    if namesakes:
        yield from _set_apart(member, namesakes, has_a_role)
    rivals = [other for other in others if other not in namesakes]
    if not has_a_role:
        doer = _doer(member, others)
        yield doer if doer not in (_doer(other, [member]) for other in rivals) else ""
        yield "manager" if own_calls else ""
    elif _short(member.guess) not in (_short(other.guess) for other in rivals):
        yield _short(member.guess)
    yield member.guess if member.guess != "main" else "agent"  # `main` gets no `match`.
    tools = member.faces[0].tools.difference(*(other.faces[0].tools for other in namesakes))
    yield from (f"{member.guess}-{tool}" for tool in sorted(tools) if namesakes)
    yield from (f"{member.guess}-{number}" for number in count(2))


def _name_in(made: MadeMove) -> str:
    if made.target:
        return made.target
    tool = made.said.calls[0]
    return tool_target(tool, None) or _ASKING.sub("", tool)


def _set_apart(member: Member, namesakes: list[Member], has_a_role: bool) -> Iterator[str]:
    face = member.faces[0]
    others = [other.faces[0] for other in namesakes]
    instructions = face.instructions.beyond(*(other.instructions for other in others))
    own = instructions or face.opening.beyond(*(other.opening for other in others))
    role = "-".join(stated_role(own))
    if role != member.guess:
        yield role
    if not has_a_role:
        yield doer_in(own)
    if instructions and has_a_role:
        known = {word for other in others for word in other.instructions.words}
        words = [word for word in Text.of(own).words if word not in known]
        yield from (f"{word}-{member.guess}" for word in sorted(words, key=lambda word: not is_telling(word)))
    elif instructions:
        yield "-".join(first_words(own))


def _doer(member: Member, others: list[Member]) -> str:
    """By what it is told and they are not."""
    return doer_in(_telling_text(member).beyond(*map(_telling_text, others)))


def _short(role: str) -> str:
    """A senior financial analyst is the financial analyst."""
    words = role.split("-")
    if "assistant" in words[1:]:
        words = words[: words.index("assistant", 1) + 1]
    return "-".join(words[-2:] if not words[-1].isdigit() else words)


def _telling_text(member: Member) -> Text:
    face = member.faces[0]
    return face.instructions if face.instructions.sentences else face.opening
