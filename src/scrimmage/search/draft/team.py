"""Sorts the requests of several runs by the agent that made them."""

import re
from typing import NamedTuple

from msgspec import Struct

from scrimmage.history.messages import strings_in
from scrimmage.models.improvised.prose import INVENTED
from scrimmage.models.naming import first_message, instructions_of, name_of, stated_role
from scrimmage.search.retold.phrases import steady
from scrimmage.search.retold.turns import Turn
from scrimmage.text import volatile

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_WORD = re.compile(r"[^\W\d_]+")
_VERBS = (
    "check|draft|explain|fix|merge|outline|proofread|research|review|revise|rewrite|route|score|summari[sz]e|"
    "synthesi[sz]e|test|write"
)
_DOERS = {"analyse": "analyst", "analyze": "analyst", "classify": "classifier", "critique": "critic", "edit": "editor"}
_DOERS |= {"evaluate": "evaluator", "extract": "extractor", "judge": "judge", "plan": "planner"}
_DOERS |= {"translate": "translator", "verify": "verifier"}
"""Any other verb takes -er."""
_JOB = re.compile(
    rf"^\W*(?:please |now |your (?:job|task)(?: is to|:) )?({_VERBS}|{'|'.join(_DOERS)})\b(?!:)", re.I | re.MULTILINE
)


class Text(NamedTuple):
    """A prompt, without what the model made up and what changes from run to run."""

    sentences: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> "Text":
        kept = steady(re.sub(volatile.MARK, "", INVENTED.sub("", text))).replace("\0", " ")
        return cls(tuple(filter(_WORD.search, map(str.strip, _SENTENCE_END.split(kept)))))

    @property
    def words(self) -> list[str]:
        return _WORD.findall(" ".join(self.sentences).lower())

    def beyond(self, *others: "Text") -> str:
        shared = {sentence for other in others for sentence in other.sentences}
        return "\n".join(sentence for sentence in self.sentences if sentence not in shared)


class Face(NamedTuple):
    """What tells one agent's requests from another's."""

    instructions: Text
    opening: Text
    tools: frozenset[str]

    @classmethod
    def of(cls, turn: Turn) -> "Face":
        prompt = turn.prompt
        tools = frozenset(tool.name for tool in prompt.tools)
        return cls(Text.of(instructions_of(prompt)), Text.of(first_message(prompt).text), tools)


class Member(Struct, eq=False):
    guess: str
    """The name that its requests had in the runs. Several members may share it."""
    is_named: bool
    """By the scenario or by its URL, so it is no guess."""
    faces: list[Face] = []


class Team:
    def __init__(self) -> None:
        self.members: list[Member] = []
        self._of: dict[Turn, Member] = {}
        self._said: set[str] = set()
        """The model's words. A prompt may quote them, and stay the same agent's."""

    def __getitem__(self, turn: Turn) -> Member:
        return self._of[turn]

    def meet(self, turn: Turn, declared: bool) -> Member:
        face = Face.of(turn)
        is_named = declared or not turn.agent.endswith(name_of(turn.prompt))
        namesakes = [member for member in self.members if member.guess == turn.agent]
        known = (member for member in namesakes if is_named or face in member.faces)
        alike = (member for member in namesakes if any(self._are_alike(face, other) for other in member.faces))
        member = next(known, None) or next(alike, None) or self._goes_on(turn, face)
        if member is None:
            member = Member(turn.agent, is_named)
            self.members.append(member)
        if face not in member.faces:
            member.faces.append(face)
        if turn.reply:
            said = [turn.reply.text, *strings_in([call.args for call in turn.reply.calls])]
            self._said.update(_WORD.findall(" ".join(said).lower()))
        self._of[turn] = member
        return member

    def _are_alike(self, face: Face, other: Face) -> bool:
        if not (face.tools <= other.tools or other.tools <= face.tools):
            return False
        if _differ_in_role(face.instructions, other.instructions):
            return False
        if not (face.instructions.sentences or other.instructions.sentences):
            return not _differ_in_role(face.opening, other.opening) and not _differ_in_job(face.opening, other.opening)
        own = set(face.instructions.words) - self._said
        others = set(other.instructions.words) - self._said
        has_grown = face.tools == other.tools and (own < others or others < own)
        return (own == others or has_grown) and not _differ_in_role(face.opening, other.opening, both=True)

    def _goes_on(self, turn: Turn, face: Face) -> Member | None:
        """Instructions may change from turn to turn of one conversation. After a hand-off, so do the tools."""
        member = self._of.get(turn.follows) if turn.follows else None
        before = Face.of(turn.follows) if turn.follows else face
        is_the_same = face.tools == before.tools and not _differ_in_role(face.instructions, before.instructions)
        return member if is_the_same and turn.prompt.messages[-1].role == "tool" else None


def doer_in(text: str) -> str:
    """A text that says to translate is the translator's."""
    found = _JOB.search(text)
    verb = found[1].lower() if found else ""
    return verb and _DOERS.get(verb, f"{verb.removesuffix('e')}er")


def _differ_in_role(text: Text, other: Text, both: bool = False) -> bool:
    """With `both`, only if each states one."""
    roles = stated_role(text.beyond(other)), stated_role(other.beyond(text))
    return roles[0] != roles[1] and (all(roles) or not both)


def _differ_in_job(text: Text, other: Text) -> bool:
    jobs = doer_in(text.beyond(other)), doer_in(other.beyond(text))
    return all(jobs) and jobs[0] != jobs[1]
