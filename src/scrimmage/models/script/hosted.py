"""A script's calls of tools that the provider runs itself."""

import re

from msgspec.structs import replace

from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.models.dialects import is_hosted, translate
from scrimmage.models.script.templates import Speech, Use
from scrimmage.scenario.script import Tokens
from scrimmage.wire.model import HostedCall, Page, ToolCall

_URL = re.compile(r"https?://\S+")
_WEB_SEARCH = re.compile(r"(?:web|google)_search")
_ANY_PAGE = Page("https://example.com/", "Example Domain")


def hosted_call(call: ToolCall, use: Use) -> HostedCall:
    """`call` is `use` in the words of the request."""
    found = _stock_pages(call) if use.returns is None else use.returns
    if isinstance(found, list):
        return HostedCall(call.id, call.name, call.args, pages=found)
    if _WEB_SEARCH.search(call.name) and _URL.fullmatch(found):  # One bare item will do for a list.
        return HostedCall(call.id, call.name, call.args, pages=[Page(found, found)])
    return HostedCall(call.id, call.name, call.args, output=found)


def runs_on(speech: Speech, call: ModelExchange) -> bool:
    """Whether the step only calls hosted tools. No result will come from the client, so the model goes on."""
    if speech.text or speech.stop or not speech.calls:
        return False
    calls = (translate(ToolCall("", use.name, use.args), call.prompt, call.client) for use in speech.calls)
    return all(is_hosted(one.name, call.prompt) for one in calls)


def joined(first: Speech, then: Speech) -> Speech:
    """Two steps as one reply."""
    return replace(
        then,
        calls=first.calls + then.calls,
        thinking="\n\n".join(filter(None, [first.thinking, then.thinking])),
        usage=first.usage if then.usage == Tokens() else then.usage,
        characters=first.characters + then.characters,
    )


def _stock_pages(call: ToolCall) -> list[Page]:
    """So that the reply has something to cite, where the script does not say what."""
    url = call.args.get("url") if isinstance(call.args, dict) else None
    if isinstance(url, str):
        return [Page(url, url)]
    if _WEB_SEARCH.search(call.name):
        return [_ANY_PAGE]
    return []
