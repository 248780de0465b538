"""A reply as it is when the model runs out of tokens."""

from msgspec.structs import replace

from scrimmage.wire.model import Reply
from scrimmage.wire.writing import json_text


def cut(reply: Reply, limit: int | None, luck: int | None = None) -> Reply:
    """It ends at `limit` tokens, or sooner at the place that `luck` picks in the last thing that it says.

    A model writes its thinking, its text, and then its calls. The reply's own usage says how many tokens that takes.
    """
    arguments = [json_text(call.args) for call in reply.calls]
    sizes = [len(part) for part in (reply.thinking, reply.text, *arguments) if part]
    room = sum(sizes)
    usage = reply.usage
    if limit is not None and usage.output_tokens > limit > 0:
        room = room * limit // usage.output_tokens
        usage = replace(usage, output_tokens=limit)
    if luck is not None and sizes:
        lost = 1 + luck % max(1, sizes[-1] - 1)
        room = min(room, sum(sizes) - lost)

    thinking = reply.thinking[:room]
    room -= len(thinking)
    text = reply.text[:room]
    room -= len(text)
    calls = []
    for call, written in zip(reply.calls, arguments, strict=True):
        if room >= len(written):
            calls.append(call)
        elif room > 0:
            calls.append(replace(call, args=written[:room]))
        room -= len(written)
    hosted = reply.hosted if thinking == reply.thinking else []
    return replace(reply, thinking=thinking, hosted=hosted, text=text, calls=calls, usage=usage, stop="length")
