"""Gathers one protocol's rules, and applies those that hold for a model."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from itertools import repeat
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec import Struct

from scrimmage.refusals.request import ModelRequest, Objection
from scrimmage.wire.names import Model
from scrimmage.wire.reading import MALFORMED, as_list

F = TypeVar("F", bound=Callable[..., Objection | None])

RECORDED = "a recorded refusal"
"""The source of a rule that a public recording of the provider shows."""
PROTOCOLS = ("chat", "responses", "messages", "gemini", "converse")

_is_plain = attrgetter("is_plain")


class Setting(NamedTuple):
    """A field of the protocol's `Request`."""

    name: str


Subject = Literal["tool", "tools", "turn", "turns", "request"] | Setting
"""What a rule is about. It is applied only to a request that has any, and a turn of plain text counts as none.

Every rule takes the request. One about a `tool` or a `turn` also takes the place of that, and its JSON.
"""


class Rule(Struct, frozen=True):
    check: Callable[..., Objection | None]
    """Its name is the rule's, and its docstring says in plain words what is wrong."""
    subject: Subject
    source: str
    models: Callable[[Model], bool] | None
    """None for a rule of the protocol, which is certain for its maker's models and likely for others."""
    recoverable: bool
    """A sound team may meet it, and then ask again in another way."""

    @property
    def name(self) -> str:
        return self.check.__name__

    @property
    def meaning(self) -> str:
        return (self.check.__doc__ or "").partition("\n")[0]


class Finding(NamedTuple):
    rule: Rule
    objection: Objection
    certain: bool
    """For this model."""


class Rulebook:
    def __init__(self, maker: str, turns: str) -> None:
        """`turns` is the field of a request that holds its conversation."""
        self.maker = maker
        self.turns = turns
        self.rules: list[Rule] = []
        self._for_model = lru_cache(256)(self._select)

    def rule(
        self, subject: Subject, source: str, models: Callable[[Model], bool] | None = None, recoverable: bool = False
    ) -> Callable[[F], F]:
        def add(check: F) -> F:
            self.rules.append(Rule(check, subject, source, models, recoverable))
            return check

        return add

    def findings(self, request: ModelRequest, with_tools: bool = True) -> list[Finding]:
        """Each rule's first, or first certain one. Like a provider, it looks at the parts before the whole."""
        about, names = self._for_model(request.model)
        found: list[Finding] = []
        whole: list[Rule] = []
        tools = request.prompt.sent.tools.json
        if with_tools and tools:
            found += self._in_parts(about["tool"], request, list(enumerate(as_list(tools))))
            whole += about["tools"]
        if not all(map(_is_plain, request.turns[request.start :])):
            turns = [(place, turn.json) for place, turn in request.new_turns() if not turn.is_plain]
            found += self._in_parts(about["turn"], request, turns)
            whole += about["turns"]
        whole += about["request"]
        values = [*map(getattr, repeat(request.settings), names)]
        if values.count(None) < len(values):
            whole += [rule for rule, value in zip(about["setting"], values, strict=True) if value is not None]
        for rule in whole:
            try:
                objection = rule.check(request)
            except MALFORMED:  # A field that is missing or of another type is not what the rule is about.
                continue
            if objection:
                found.append(self._finding(rule, objection, request.model))
        return found

    def _in_parts(self, rules: list[Rule], request: ModelRequest, parts: list[tuple[int, Any]]) -> list[Finding]:
        found = []
        for rule in rules:
            check = rule.check
            first = None
            for place, part in parts:
                try:
                    objection = check(request, place, part)
                except MALFORMED:
                    continue
                if objection and objection.certain:
                    first = objection
                    break
                first = first or objection
            if first:
                found.append(self._finding(rule, first, request.model))
        return found

    def _finding(self, rule: Rule, objection: Objection, model: Model | None) -> Finding:
        is_for_the_model = model is not None and (rule.models is not None or model.maker == self.maker)
        return Finding(rule, objection, objection.certain and is_for_the_model)

    def _select(self, model: Model | None) -> tuple[dict[str, list[Rule]], list[str]]:
        """The rules that hold for this model by their subject, and the name of each `setting` among those."""
        about: dict[str, list[Rule]] = defaultdict(list)
        names = []
        for rule in self.rules:
            if rule.models and not (model and rule.models(model)):
                continue
            if isinstance(rule.subject, Setting):
                about["setting"].append(rule)
                names.append(rule.subject.name)
            else:
                about[rule.subject].append(rule)
        return about, names


@cache
def rulebook(protocol: str) -> Rulebook | None:
    if protocol not in PROTOCOLS:
        return None
    book: Rulebook = import_module(f"{__package__}.{protocol}").BOOK
    return book
