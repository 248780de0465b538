"""Whether a crash may come of what Scrimmage made up, and so might never happen with a real model."""

import re

from scrimmage.checks.hunt.exceptions import Raised
from scrimmage.history import History
from scrimmage.history.marks import marks_in
from scrimmage.history.messages import messages_of, reply_of, system_of, words_of
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.improvised import ObservedImprovisation
from scrimmage.history.stand_ins import stand_ins
from scrimmage.history.views import ModelCall, model_calls, tool_calls

_VALIDATOR = re.compile(r"Validat|ZodError|SchemaError")
_PARSER = re.compile(r"(?i)pars(?:e|ing)|decode|extract|json|yaml|literal_eval")
_PARSING = re.compile(r"\b(?:r?split\w*|loads|search|match|groups?|findall|int|float|index|eval|exec|strip)\(")
_SHAPE_ERRORS = ("ValueError", "IndexError", "KeyError", "AttributeError", "TypeError", "SyntaxError", "StopIteration")
_TOOL_BODIES = ("_run", "_arun", "forward", "execute")


def doubt_about(history: History, chain: list[Raised]) -> str:
    """The reason for doubt. Empty if there is none."""
    answered = [call for call in model_calls(history) if call.reply]
    if _is_in_a_tool(history, chain):
        return "the team's own tool raised it, and its arguments were made up"
    if any(_VALIDATOR.search(raised.type) or _quotes_a_mark(raised) for raised in chain):
        return "it refused a value that was made up"
    if _follows_a_stand_in(history):
        return "it follows an outside answer that was made up, or that failed"
    if any(_is_free_text(history, call) for call in answered) and any(map(_is_of_parsing, chain)):
        return "it was reading a reply whose format the model could not know"
    if any(_ignored_its_prompt(history, call) for call in answered[-1:]):
        return "the reply did not call the tool that its prompt asks for"
    innermost = chain[-1].frames[-1]
    if not innermost.in_library and re.search(r"(?:^|[:)] )(?:raise \w|assert |throw new )", innermost.source):
        return "the team raised it itself, so it may be meant"
    return ""


def _is_in_a_tool(history: History, chain: list[Raised]) -> bool:
    """Libraries have tools too, such as a hand-off, and those must take whatever their schemas allow."""
    names = {use.call.tool for use in tool_calls(history) if use.result is None}
    names.update(tool for improvised in ObservedImprovisation.all(history)[-1:] for tool in improvised.calls)
    if not names:
        return False
    functions = {_plain(name) for name in (*names, *_TOOL_BODIES)}
    for raised in chain:
        entered_library = False
        for frame in raised.frames:
            entered_library |= frame.in_library
            is_named = _plain(frame.function.rpartition(".")[2]) in functions
            is_called_back = entered_library and any(_is_about_tools(outer.function) for outer in raised.frames)
            if not frame.in_library and (is_named or is_called_back):
                return True
    return False


def _is_about_tools(function: str) -> bool:
    return "tool" in function.lower()


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _quotes_a_mark(raised: Raised) -> bool:
    return bool(marks_in(raised.message)) and not raised.type.startswith(("Type", "Attribute"))


def _follows_a_stand_in(history: History) -> bool:
    return any(one.may_mislead for one in stand_ins(history)) or any(one.failed for one in outside_calls(history))


def _is_free_text(history: History, call: ModelCall) -> bool:
    """A script does not say what it knew of the format."""
    formats = {improvised.request: improvised.format for improvised in ObservedImprovisation.all(history)}
    reply = reply_of(history, call)
    if reply.get("calls"):
        return False
    if call.event.seq in formats:
        return formats[call.event.seq] == "text"
    return True


def _is_of_parsing(raised: Raised) -> bool:
    innermost = raised.frames[-1]
    if _PARSER.search(raised.type):
        return True
    if raised.type not in _SHAPE_ERRORS:
        return False
    return bool(_PARSER.search(innermost.function) or _PARSING.search(innermost.source) or "unpack" in raised.message)


def _ignored_its_prompt(history: History, call: ModelCall) -> bool:
    """It answered in words, in a conversation that has yet to call a tool which its prompt tells it to use."""
    if reply_of(history, call).get("calls"):
        return False
    messages = messages_of(history, call)
    called = {one["name"] for message in messages for one in message.get("calls", ())}
    orders = [words_of(message) for message in messages if message["role"] in ("system", "user")]
    prompt = "\n".join([system_of(history, call), *orders])
    offered = {tool["name"] for tool in history.content(call.request.tools) or ()}
    if offered and not called and re.search(r"(?i)\b(?:must|always)\b[^.\n]*\b(?:tools?|functions?)\b", prompt):
        return True
    return any(
        re.search(rf"(?i)\b(?:call|use|using|with|via)\b[^.\n]*\b{re.escape(name)}\b", prompt)
        for name in offered - called
    )
