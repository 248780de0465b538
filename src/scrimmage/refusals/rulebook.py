"""Gathers one protocol's rules, and applies those that hold for a model."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from importlib import import_module
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from scrimmage.refusals.request import ModelRequest, Objection
from scrimmage.wire.names import Model
from scrimmage.wire.reading import MALFORMED, as_list

Scope = Literal["tool", "tools", "turn", "request"]
"""What a rule reads. All take the request. One for a tool or a turn also takes its place and its JSON."""
F = TypeVar("F", bound=Callable[..., Objection | None])

RECORDED = "a recorded refusal"
"""The source of a rule that a public recording of the provider shows."""
PROTOCOLS = ("chat", "responses", "messages", "gemini")


class Rule(NamedTuple):
    check: Callable[..., Objection | None]
    """Its name is the rule's, and its docstring says in plain words what is wrong."""
    scope: Scope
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
        self, scope: Scope, source: str, models: Callable[[Model], bool] | None = None, recoverable: bool = False
    ) -> Callable[[F], F]:
        def add(check: F) -> F:
            self.rules.append(Rule(check, scope, source, models, recoverable))
            return check

        return add

    def findings(self, request: ModelRequest, with_tools: bool = True) -> list[Finding]:
        """Each rule's first. Like a provider, it looks at the parts before the whole."""
        for_tool, for_tools, for_turn, for_request = self._for_model(request.model)
        found: list[Finding] = []
        tools = request.prompt.sent.tools.json
        if with_tools and tools:
            found += self._in_parts(for_tool, request, list(enumerate(as_list(tools))))
            found += self._in_whole(for_tools, request)
        found += self._in_parts(for_turn, request, [(place, turn.json) for place, turn in request.new_turns()])
        found += self._in_whole(for_request, request)
        return found

    def _in_whole(self, rules: list[Rule], request: ModelRequest) -> Iterator[Finding]:
        for rule in rules:
            try:
                objection = rule.check(request)
            except MALFORMED:  # A field that is missing or of another type is not what the rule is about.
                continue
            if objection:
                yield self._finding(rule, objection, request.model)

    def _in_parts(self, rules: list[Rule], request: ModelRequest, parts: list[tuple[int, Any]]) -> Iterator[Finding]:
        for rule in rules:
            check = rule.check
            for place, part in parts:
                try:
                    objection = check(request, place, part)
                except MALFORMED:
                    continue
                if objection:
                    yield self._finding(rule, objection, request.model)
                    break

    def _finding(self, rule: Rule, objection: Objection, model: Model | None) -> Finding:
        is_for_the_model = model is not None and (rule.models is not None or model.maker == self.maker)
        return Finding(rule, objection, objection.certain and is_for_the_model)

    def _select(self, model: Model | None) -> list[list[Rule]]:
        holding = [rule for rule in self.rules if rule.models is None or (model and rule.models(model))]
        return [[rule for rule in holding if rule.scope == scope] for scope in get_args(Scope)]


@lru_cache
def rulebook(protocol: str) -> Rulebook | None:
    if protocol not in PROTOCOLS:
        return None
    book: Rulebook = import_module(f"{__package__}.{protocol}").BOOK
    return book
