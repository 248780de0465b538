"""One request, as a model would understand it."""

from functools import cached_property
from typing import Any

from scrimmage.models.builtin_tools import builtin_schema
from scrimmage.models.improvised.formats.format import TEXT, Shape
from scrimmage.models.improvised.formats.recognition import calling_of, ends_of, shapes_of
from scrimmage.models.improvised.offers import Offer, purpose_of
from scrimmage.models.improvised.permission import Permission
from scrimmage.models.improvised.prose import marks_of
from scrimmage.models.improvised.slots import Context
from scrimmage.models.improvised.variations import Form, form_of
from scrimmage.models.improvised.verdicts import verdict_words
from scrimmage.wire.limits import Limits
from scrimmage.wire.model import ANY_TOOL, Prompt, Tool
from scrimmage.wire.writing import json_text

_SEARCHED = 20_000
"""How many characters of the user's texts, and of the results, are searched for values."""


class Reading:
    def __init__(self, prompt: Prompt, limits: Limits = Limits(), permission: Permission = Permission()) -> None:  # noqa: B008
        self.prompt = prompt
        self.limits = limits
        self.calling = None if prompt.tools else calling_of(prompt)
        self.shapes = shapes_of(prompt, self.calling)
        """The likeliest first."""
        self.offers = [self._offer(tool) for tool in (self.calling.tools if self.calling else prompt.tools)]
        self.permission = permission
        self.withheld = [offer.name for offer in self.offers if not permission.covers(offer)]
        self.must_call = bool(prompt.must_call and prompt.tools)
        self._forms: dict[str, Form] = {}
        if not permission.sandboxed:
            answers: list[Offer | Shape] = [self.shapes[0], *(one for one in self.offers if one.purpose == "answer")]
            self.withheld += [name for answer in answers for name in self.forbidden_in(answer)]

    @property
    def format(self) -> str:
        if self.calling:
            return self.calling.name
        if self.must_call or any(offer.purpose == "answer" for offer in self.callable):
            return "tools"
        return self.shapes[0].name

    @cached_property
    def callable(self) -> list[Offer]:
        """Those that both the request and the lack of a sandbox allow."""
        names = self.limits.callable
        if self.must_call and self.prompt.must_call != ANY_TOOL:
            names = frozenset([str(self.prompt.must_call)])
        offers = [offer for offer in self.offers if offer.name not in self.withheld and offer.is_understood]
        return [offer for offer in offers if names is None or offer.name in names]

    @property
    def may_call_several(self) -> bool:
        is_one_named = self.must_call and self.prompt.must_call != ANY_TOOL
        return self.limits.parallel and not self.calling and not is_one_named

    @cached_property
    def context(self) -> Context:
        messages = self.prompt.messages
        said = [message.text for message in reversed(messages) if message.role == "user"]
        results = [message.text for message in messages if message.role == "tool"]
        notes = [message.text for message in messages if message.role == "system"]
        whole = "\n".join([self.prompt.system, *notes])
        return Context(ends_of(whole), "\n".join(said)[:_SEARCHED], "\n".join(results)[-_SEARCHED:], whole)

    @cached_property
    def heard(self) -> tuple[str, ...]:
        marks = marks_of(self.prompt.system)
        for message in self.prompt.messages:
            for text in (message.text, *(json_text(call.args) for call in message.calls)):
                marks |= marks_of(text.replace("\\n", " "))
        return tuple(sorted(marks))

    @cached_property
    def verdicts(self) -> list[str]:
        """Another agent's reply is no instruction, though it may come as the user's text."""
        if self.shapes[0] != TEXT:
            return []
        lines = f"{self.context.instructions}\n{self.context.request}".splitlines()
        return verdict_words("\n".join(line for line in lines if not marks_of(line[:12])))

    def form(self, subject: Offer | Shape) -> Form:
        key = f"{type(subject).__name__} {subject.name}"
        if key not in self._forms:
            self._forms[key] = form_of(schema_of(subject), about(subject), self.context, is_answer(subject))
        return self._forms[key]

    def forbidden_in(self, answer: Offer | Shape) -> list[str]:
        """The tools that the answer would name, and that may not be called."""
        return [name for name in self.form(answer).tools if not self.permission.allows(name)]

    def _offer(self, tool: Tool) -> Offer:
        if self.calling and tool.name in self.calling.agents:
            return Offer(tool, "delegation")
        return Offer(tool, purpose_of(tool, self.prompt))


def schema_of(subject: Offer | Shape) -> Any:
    if isinstance(subject, Shape):
        return subject.schema
    if subject.tool.freeform:
        return TEXT.schema
    return subject.tool.parameters or builtin_schema(subject.tool)


def about(subject: Offer | Shape) -> str:
    return "" if is_answer(subject) or isinstance(subject, Shape) else subject.about


def is_answer(subject: Offer | Shape) -> bool:
    return isinstance(subject, Shape) or subject.purpose == "answer"
