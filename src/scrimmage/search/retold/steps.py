"""A reply as a step of a script."""

import re
from typing import Any

from scrimmage.scenario.environment import references
from scrimmage.scenario.script import ScriptStep, Tokens, ToolUse, WebPage
from scrimmage.text.json_text import as_text
from scrimmage.wire.model import Reply

_RUN_FOLDER = re.compile(r"/[^\s\"']*scrimmage-run-\d+-[0-9a-f]{8}/(workspace|home|tmp)\b")
_VARIABLES = {"workspace": "${WORKSPACE}", "home": "${HOME}", "tmp": "${TMPDIR}"}


def step_for(reply: Reply) -> str | ScriptStep:
    is_literal = bool(references(repr(reply)))

    def written(value: Any) -> Any:
        return value if is_literal else _portable(value)

    uses = [
        ToolUse(call.name, _args(call.args), [WebPage(page.url, page.title) for page in call.pages] or call.output)
        for call in reply.hosted
    ]
    uses += [ToolUse(call.name, written(_args(call.args))) for call in reply.calls]
    text: str = written(reply.text)
    if text and not (uses or reply.thinking or reply.stop or is_literal or reply.usage.total):
        return text
    said = (text or None) if uses else text
    rest: dict[str, Any] = {"calls": uses}
    if len(uses) == 1:
        rest = {"call": uses[0].call, "args": uses[0].args, "returns": uses[0].returns}
    if (usage := reply.usage).total:
        rest["usage"] = Tokens(usage.input_tokens, usage.output_tokens, usage.cached_tokens, usage.cache_write_tokens)
    return ScriptStep(say=said, thinking=reply.thinking, stop=reply.stop, literal=is_literal, **rest)


def _args(args: Any) -> dict[str, Any] | str:
    """As text where a map would be taken for something else."""
    return args if isinstance(args, dict) and "'$file'" not in repr(args) else as_text(args)


def _portable(value: Any) -> Any:
    """The next run has other folders."""
    if isinstance(value, str):
        return _RUN_FOLDER.sub(lambda found: _VARIABLES[found[1]], value)
    if isinstance(value, dict):
        return {key: _portable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_portable(item) for item in value]
    return value
