"""Rewords what the model made up, so that a script reads well and each text says whose it is."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import convert, to_builtins
from msgspec.structs import replace

from scrimmage.models.improvised.prose import INVENTED
from scrimmage.search.retold.turns import Turn, changed
from scrimmage.text import volatile
from scrimmage.wire.model import Message, Reply

MESSAGE = re.compile(r"Message (\d+) from ([\w-]+)")
_SHORTEST_INPUT = 3
_MARKS = re.compile(rf"(?<![A-Za-z0-9]){volatile.MARK}(?: \({volatile.MARK}(?: {volatile.MARK})*\))?(?![A-Za-z0-9])")


def reworded(turns: list[Turn], first_number: int = 1) -> list[Turn]:
    """Replies and prompts alike. Numbers start at `first_number`, since an edited script has used the lower ones."""
    sentences: dict[str, str] = {}
    words: dict[str, str] = {}

    def word(found: re.Match[str]) -> str:
        return words.setdefault(found[0].split()[0], f"item{len(words) + first_number}")

    def reword(turn: Turn) -> Turn:
        def said(found: re.Match[str]) -> str:
            return sentences.setdefault(found[0], f"Message {len(sentences) + first_number} from {turn.agent}.")

        def in_a_reply(text: str) -> str:
            return _MARKS.sub(word, INVENTED.sub(said, text))

        def in_a_prompt(text: str) -> str:
            text = INVENTED.sub(lambda found: sentences.get(found[0], found[0]), text)
            return _MARKS.sub(lambda found: words.get(found[0].split()[0], found[0]), text)

        messages = convert(_in_texts(to_builtins(turn.prompt.messages), in_a_prompt), list[Message])
        prompt = replace(turn.prompt, system=in_a_prompt(turn.prompt.system), messages=messages)
        reply = turn.reply and convert(_in_texts(to_builtins(turn.reply), in_a_reply), Reply)
        return replace(turn, prompt=prompt, reply=reply)

    return changed(turns, reword)


def without_input(turn: Turn, inputs: Sequence[str]) -> Turn:
    """So that no `match` goes by what the program was asked this time, or by what the model made up."""

    def emptied(text: str) -> str:
        for given in (given for given in inputs if len(given) >= _SHORTEST_INPUT):
            text = re.sub(rf"(?<!\w){re.escape(given)}(?!\w)", "\n", text)
        return INVENTED.sub("\n", text)

    messages = [replace(message, text=emptied(message.text)) for message in turn.prompt.messages]
    return replace(turn, prompt=replace(turn.prompt, messages=messages))


def _in_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): _in_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_in_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
