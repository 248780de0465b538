"""What a step says, as the reply to one request."""

import math
from collections.abc import Callable

from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.models.dialects import is_hosted, translate
from scrimmage.models.script.templates import Speech, Use
from scrimmage.models.source import Unanswerable
from scrimmage.usage import CHARACTERS_PER_TOKEN
from scrimmage.wire.model import ANY_TOOL, HostedCall, Prompt, Reply, ToolCall, Usage


def reply_to(call: ModelExchange, speech: Speech, call_id: Callable[[int], str]) -> Reply:
    """`call_id` gives the id for each place among the reply's calls."""
    calls: list[ToolCall] = []
    hosted: list[HostedCall] = []
    for place, use in enumerate(speech.calls):
        made = _made(call, use, call_id(place))
        if is_hosted(made.name, call.prompt):
            from scrimmage.models.script.hosted import hosted_call

            hosted.append(hosted_call(made, use))
        elif use.returns is None:
            calls.append(made)
        else:
            raise Unanswerable(_not_hosted(call, use))
    text = speech.text
    if speech.structured is not None and not calls and (tool := _output_tool(call.prompt)):
        text = ""
        calls = [_made(call, Use(tool, speech.structured), call_id(len(hosted)))]
    return Reply(text, calls, speech.thinking, _usage(call, speech), stop=speech.stop, hosted=hosted)


def _made(call: ModelExchange, use: Use, id: str) -> ToolCall:
    return translate(ToolCall(id, use.name, use.args), call.prompt, call.client)


def _not_hosted(call: ModelExchange, use: Use) -> str:
    offered = ", ".join(tool.name for tool in call.prompt.tools if tool.hosted) or "none"
    return (
        f"the script says what {use.name} returns, but that is only for a tool that the provider runs, "
        f"and of those {call.agent}'s request {call.number} offers {offered}"
    )


def _usage(call: ModelExchange, speech: Speech) -> Usage:
    """What the script does not say is estimated."""
    scripted = speech.usage
    given = scripted.given
    if given is None:
        in_cache = scripted.cached_tokens + scripted.cache_write_tokens
        given = max(len(call.request.body) // CHARACTERS_PER_TOKEN, in_cache)
    written = scripted.written
    if written is None:
        written = math.ceil(speech.characters / CHARACTERS_PER_TOKEN)
        if speech.stop == "length":  # It has used up the limit, however little of that shows.
            written = max(written, call.prompt.max_tokens or 0)
    return Usage(given, written, scripted.cached_tokens, scripted.cache_write_tokens)


def _output_tool(prompt: Prompt) -> str | None:
    """The tool through which a framework takes structured output, where it forbids a reply in text."""
    if prompt.must_call != ANY_TOOL:
        return prompt.must_call
    names = [tool.name for tool in prompt.tools if not tool.hosted]
    if len(names) == 1:
        return names[0]
    return "final_result" if "final_result" in names else None
