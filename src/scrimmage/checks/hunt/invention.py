"""Whether a crash may come of what Scrimmage made up, and so might never happen with a real model."""

import re

from scrimmage.checks.hunt.exceptions import Frame, Raised
from scrimmage.checks.hunt.nonsense import depends_on_a_value, lacks_an_offered_key
from scrimmage.history import History
from scrimmage.history.handoffs import tool_target
from scrimmage.history.marks import marks_in
from scrimmage.history.messages import messages_of, reply_of, system_of, words_of
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.improvised import ObservedImprovisation
from scrimmage.history.stand_ins import stand_ins
from scrimmage.history.views import ModelCall, model_calls, tool_calls
from scrimmage.text.encoding import encode

_VALIDATOR = re.compile(r"Validat|ZodError|SchemaError")
_PARSER = re.compile(r"(?i)pars(?:e|ing)|decode|extract|json|yaml|literal_eval")
_PARSING = re.compile(r"\b(?:r?split\w*|loads|search|match|groups?|findall|int|float|index|eval|exec|strip)\(")
_SHAPE_ERRORS = ("ValueError", "IndexError", "KeyError", "AttributeError", "TypeError", "SyntaxError", "StopIteration")
_CERTAIN_FORMATS = ("tools", "schema", "react", "code", "speaker", "markers")
_WRITES_A_REQUEST = re.compile(r"(?:prepare|build|serialize|format)_(?:\w+_)?(?:messages?|request|payload)")
"""What a library decodes there is what it kept of an earlier reply, and not the reply's text."""
_NEAR = 5
_DUMP = re.compile(r"""\{['"]|\w\(\w+=""")
_ABOUT_TOOLS = re.compile(r"(?<![a-z])tool|Tool")
_TOOLKIT = re.compile(r"-packages/\w+_(?:tools|community)/")
_OF_THE_MACHINE = re.compile(r"OSError|OperationalError|DatabaseError|CalledProcessError|TclError|error")
_TOOL_BODIES = ("_run", "_arun", "forward", "execute")


def doubt_about(history: History, chain: list[Raised]) -> str:
    """The reason for doubt. Empty if there is none."""
    answered = [call for call in model_calls(history) if call.reply]
    if _is_in_a_tool(history, chain):
        return "the team's own tool raised it, and its arguments were made up"
    if any(_is_of_a_validator(history, raised) or _quotes_a_mark(raised) for raised in chain):
        return "it refused a value that was made up"
    if follows_a_stand_in(history):
        return "it follows an outside answer that was made up, or that failed"
    if any(_OF_THE_MACHINE.fullmatch(raised.type) for raised in chain):
        return "it comes of a file, a database or a program that may be otherwise on your machine"
    if lacks_an_offered_key(history, chain[-1]):
        return ""
    if any(_may_misread(history, call, chain, is_last=call is answered[-1]) for call in answered):
        return "it was reading a reply whose format the model could not know"
    if _wrapped_its_json(history) and any(raised.type in ("JSONDecodeError", "SyntaxError") for raised in chain):
        return "the reply had words or a fence around its JSON, as a real model's sometimes has"
    if any(_ignored_its_prompt(history, call) for call in answered[-1:]):
        return "the reply did not call the tool that its prompt asks for"
    innermost = chain[-1].frames[-1]
    if not innermost.in_library and re.search(r"(?:^|[:)] )(?:raise \w|assert |throw new )", innermost.source):
        return "the team raised it itself, so it may be meant"
    if depends_on_a_value(history, chain[-1]):
        return "it may come of a value that was made up"
    return ""


def _wrapped_its_json(history: History) -> bool:
    return any(one.move.endswith(("in a code fence", "after a sentence")) for one in ObservedImprovisation.all(history))


def _is_in_a_tool(history: History, chain: list[Raised]) -> bool:
    """A hand-off is the framework's, and must take whatever its schema allows."""
    latest = ObservedImprovisation.all(history)[-1:]
    tools = {use.call.tool for use in tool_calls(history) if use.result is None}
    tools.update(tool for improvised in latest for tool in improvised.calls)
    tools.difference_update(tool for improvised in latest for tool in improvised.handoffs)
    names = {_plain(tool) for tool in tools if not tool_target(tool, None)}
    return bool(names) and any(_enters_a_tool(raised.frames, names) for raised in chain)


def _enters_a_tool(frames: list[Frame], names: set[str]) -> bool:
    runs_tools = False
    for frame in frames:
        function = frame.function.rpartition(".")[2]
        if _plain(function) in names or _TOOLKIT.search(frame.file):
            return True
        if frame.in_library:
            runs_tools |= bool(_ABOUT_TOOLS.search(f"{frame.file.rpartition('-packages')[2]} {function}"))
        elif runs_tools or function in _TOOL_BODIES:
            return True
    return False


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _is_of_a_validator(history: History, raised: Raised) -> bool:
    """A library that builds its own message from a reply with no text refuses None, which nobody made up."""
    if not _VALIDATOR.search(raised.type):
        return False
    refused = set(re.findall(r"input_value=(.*?), input_type", history.output(stream="stderr")))
    replies = [reply_of(history, call) for call in model_calls(history)]
    said = encode([(reply.get("text", ""), [one["args"] for one in reply.get("calls", ())]) for reply in replies])
    return refused != {"None"} or b"null" in said


def _quotes_a_mark(raised: Raised) -> bool:
    """An error that prints whole messages has marks in it, whatever it is about."""
    if raised.type in ("TypeError", "AttributeError") or (
        raised.frames[-1].in_library and _DUMP.search(raised.message)
    ):
        return False
    return bool(marks_in(raised.message))


def follows_a_stand_in(history: History) -> bool:
    return any(one.may_mislead for one in stand_ins(history)) or any(one.failed for one in outside_calls(history))


def _may_misread(history: History, call: ModelCall, chain: list[Raised], is_last: bool) -> bool:
    """A script does not say what it knew of the format."""
    if reply_of(history, call).get("calls"):
        return False
    improvised = next((one for one in ObservedImprovisation.all(history) if one.request == call.event.seq), None)
    if improvised is None or improvised.scripted or improvised.format == "text":
        return any(map(_is_of_parsing, chain))
    if improvised.format in _CERTAIN_FORMATS or not improvised.usual:
        return False
    # The format was read from prose, so the reply may lack a key, or have text for a number.
    raised = chain[-1]
    is_of_shape = raised.type in _SHAPE_ERRORS and (is_last or not raised.frames[-1].in_library)
    return is_of_shape or any(map(_is_of_parsing, chain))


def _is_of_parsing(raised: Raised) -> bool:
    innermost = raised.frames[-1]
    if any(frame.in_library and _WRITES_A_REQUEST.search(frame.function) for frame in raised.frames[-_NEAR:]):
        return False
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
