"""What the model puts into each field of a call or of a structured answer."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from scrimmage.models.improvised import mentions
from scrimmage.models.improvised.harmless import ORDERED, kind_of
from scrimmage.models.improvised.prose import Voice
from scrimmage.models.improvised.slots import (
    CHOSEN,
    WAIT,
    Alternative,
    Context,
    alternative_name,
    description_of,
    field_of,
    is_a_measure,
    is_best_empty,
    is_expected,
    options_for,
)
from scrimmage.models.improvised.verdicts import best_first, leaning, spaced
from scrimmage.wire.plain_values import FORMATS
from scrimmage.wire.schemas import Path, Slot, Taste

_IDENTIFIER = re.compile(
    r"\b(ids?|uuid|key|names?|code|number|sku|slug|type|kind|category|label|tags?|status|mode|format|symbol|ticker|"
    r"lang(uage)?|locale|unit|company|city|country|region|user(name)?|table|column|branch|repo|model|version|encoding|role)$"
)
_ID = re.compile(r"\b(ids?|identifier|number|code|sku|ref(erence)?)$")
_NUMBERED = re.compile("order|invoice|ticket|account|booking|customer|item|product|room|issue")
"""Things that go by a number."""
_NOUN_PHRASE = re.compile(r"(\w+ ){0,3}(?P<head>id|identifier|number|name|code|symbol)( of( \w+){1,5})?")
_PROPER = re.compile(r"\b(city|country|symbol|ticker|company|customer|guest)( name)?$|^name$")
_SCORE = re.compile(r"\b(scores?|rating|grade|confidence|quality|relevance)\b")
_RANGE = re.compile(r"\b(\d{1,9}(?:\.\d+)?) ?(?:-|–|to|and) ?(\d{1,9}(?:\.\d+)?)\b")
_SCALE = re.compile(r"\b([01](?:\.0)?) ?(?:-|–|to|and) ?(1\.0|\d|10|100)\b(?![-:])")
_DESTROYS = re.compile(
    r"\b(write|create|save|output|del|delete|remove|rm|rmdir|rmtree|unlink|move|rename|overwrite|truncate|clear|"
    r"clean|cleanup|empty|wipe|purge|prune|erase|destroy|drop|reset)\b"
)
_A_PROCESS = re.compile(r"\b(pid|pgid|process id)s?$")
_SLEEPS = re.compile(r"\b(sleep|wait|pause|delay)\b")
_PADDING = " And so on."
_NO_PROCESS = 2**22 + 1
"""No process has an id this high."""
FEW = 10
SMALL = 100
"""The largest count or wait, and the largest other number, that a bound may bring in."""


class Inventor(Taste):
    def __init__(
        self,
        voice: Voice,
        about: str,
        context: Context,
        fixed: Mapping[Path, Any],
        is_full: bool,
        turn: int,
        items: int = 1,
    ) -> None:
        """`is_full` gives the optional fields too. `turn` counts the earlier calls of the same tool.

        An outermost list gets so many `items`, and a list within it one.
        """
        self._items = items
        self._voice = voice
        self._about = about
        self._tool = spaced(about.partition("\n")[0])
        self._context = context
        self._fixed = fixed
        self._is_full = is_full
        self._turn = turn
        self._used: set[Any] = set()

    def includes(self, slot: Slot, field: str) -> bool:
        return self._is_full or is_expected(slot, field) or self._leads_to_a_fixed_value((*slot.path, field))

    def rank(self, slot: Slot) -> int:
        name = alternative_name(slot)
        is_asked_for = name and self._fixed.get(slot.path) == Alternative(name)
        return -3 if is_asked_for else -leaning(name)

    def size(self, slot: Slot) -> int:
        return 1 if any(isinstance(part, int) for part in slot.path) else self._items

    def proposals(self, slot: Slot) -> Iterator[Any]:
        if slot.path not in self._fixed:
            if is_best_empty(slot) and not self._leads_to_a_fixed_value(slot.path):
                yield [] if slot.type == "array" else None
        elif not isinstance(self._fixed[slot.path], Alternative):
            yield self._fixed[slot.path]
        field = field_of(slot.path)
        if slot.type == "boolean" and not leaning(field):
            yield slot.schema.get("default") is True
        elif options := options_for(slot, self._about, self._context):
            default = [option for option in options if option == slot.schema.get("default")]
            yield from best_first([*default, *options], field)
        elif slot.type == "string":
            yield from self._strings(slot, field)
        elif slot.type in ("integer", "number"):
            yield from self._figures(slot, field)
        elif slot.type == "array" and spaced(field) in ("command", "cmd", "argv") and _is_of_words(slot):
            yield ["echo", self._voice.mark]

    def _leads_to_a_fixed_value(self, path: Path) -> bool:
        return any(fixed[: len(path)] == path for fixed in self._fixed)

    def _strings(self, slot: Slot, field: str) -> Iterator[str]:
        voice = self._voice
        context = self._context
        word = voice.word(slot.path)
        name = spaced(field)
        if slot.schema.get("format") in FORMATS:
            return
        description = description_of(slot, self._about)
        said_to_be = _NOUN_PHRASE.fullmatch(spaced(description.partition(". ")[0]))
        is_numbered = _NUMBERED.fullmatch(name) and mentions.values_of(field, context.request)
        is_an_id = is_numbered or _ID.search(name) or (said_to_be and _ID.search(said_to_be["head"]))
        if _A_PROCESS.search(name):
            yield str(_NO_PROCESS)
        elif kind := kind_of(field, description, self._about):
            if kind.name in ("file", "folder") and _DESTROYS.search(f"{self._tool} {name}"):
                yield f"{word}.txt" if kind.name == "file" else word  # The team may need those that are there.
            if kind.name == "file":
                yield from mentions.files(f"{context.results}\n{context.request}")[self._turn :]
            values = kind.values(word, " ".join([voice.mark, *voice.heard]))
            if kind.name in ORDERED:
                yield from self._unused(values)
            yield from values
        elif is_an_id or _IDENTIFIER.search(name) or CHOSEN.search(name) or said_to_be:
            found = mentions.values_of(field, f"{context.request}\n{context.results}")
            if is_an_id:
                found += mentions.values_of("id", context.results) + mentions.codes(context.request)
            elif _PROPER.search(name):
                found += mentions.proper_names(context.request, in_capitals=bool(re.search("symbol|ticker", name)))
            yield from self._unused(found)
            yield from _suggested(slot.schema)
            if is_an_id:
                yield str(101 + self._turn)
            yield from (word, word.replace("-", "_"), word.partition("-")[2])
        else:
            least = min(slot.schema.get("minLength", 0), 20_000)
            for text in voice.texts(slot.path or ""):
                yield text + _PADDING * math.ceil((least - len(text)) / len(_PADDING))
                yield text.ljust(least, ".")

    def _figures(self, slot: Slot, field: str) -> Iterator[float]:
        name = spaced(field)
        default = slot.schema.get("default")
        stated = _RANGE.search(description_of(slot, self._about))
        if _A_PROCESS.search(name):
            yield _NO_PROCESS
        elif _SLEEPS.search(self._tool):  # Whatever the unit.
            yield 1 if re.search(r"\b(seconds?|secs?|ms|millis\w*)\b", name) else 0
        elif _SCORE.search(spaced(" ".join(map(str, slot.path)))):  # A high one lets the work pass.
            told = f"{self._context.instructions}\n{self._context.request}"
            scale = stated or _SCALE.search(told)
            usual_top = 1 if slot.type == "number" else 10
            top = slot.schema.get("maximum", float(scale[2]) if scale else usual_top)
            yield int(top) if top == int(top) else top
        elif stated and float(stated[1]) <= (FEW if is_a_measure(slot) else SMALL):
            yield max(int(float(stated[1])), min(1, int(float(stated[2]))))
        elif is_a_measure(slot):
            if isinstance(default, int | float) and 0 < default <= FEW and not WAIT.search(name):
                yield default
        elif "year" in name.split():
            yield from (number for number in mentions.numbers(self._context.request) if 1900 < number < 2100)
            yield 2024
        else:
            named = mentions.values_of(field, f"{self._context.request}\n{self._context.results}")
            found = [*mentions.numbers(" ".join(named)), *mentions.numbers(self._context.request)]
            yield from self._unused(found)
        yield 1 if WAIT.search(name) else 1 + self._turn

    def _unused(self, values: list[Any]) -> Iterator[Any]:
        """Not those that another field has had, nor those of the earlier calls."""
        unused = [value for value in dict.fromkeys(values) if value not in self._used]
        for value in unused[self._turn :]:
            self._used.add(value)
            yield value


def _is_of_words(slot: Slot) -> bool:
    return "prefixItems" not in slot.schema and slot.schema.get("items") == {"type": ["string"]}


def _suggested(schema: dict[str, Any]) -> Iterator[str]:
    """A default or an example, if it is only a word."""
    examples = schema.get("examples")
    told = re.search(r"(?:e\.g\.|for example|such as|like)[,:]? *[\"'`]?([\w-]+)", schema.get("description", ""))
    for value in [schema.get("default"), *(examples if isinstance(examples, list) else ()), told and told[1]]:
        if isinstance(value, str) and re.fullmatch(r"\w[\w-]{0,39}", value):
            yield value
