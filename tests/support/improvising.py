"""The improvising model behind a gateway, and its pure core with no gateway."""

import json
from contextlib import contextmanager

from scrimmage.exchange.choices import REPLY, Choice, Choices
from scrimmage.models.improvised.choosing import MoveChooser
from scrimmage.models.improvised.moves import moves_for
from scrimmage.models.improvised.permission import Permission
from scrimmage.models.improvised.reading import Reading
from scrimmage.models.improvised.source import Improvised
from scrimmage.models.improvised.writing import Occasion, speech_for
from scrimmage.models.script.source import Scripted
from scrimmage.scenario.script import Script
from scrimmage.wire.limits import Limits
from scrimmage.wire.model import Message, Prompt, Tool
from tests.support.gateway import from_yaml, result_of, serving

TEXT = {"type": "string"}


def tool(tool_name, about="", /, **fields):
    return Tool(tool_name, about, {"type": "object", "properties": fields, "required": list(fields)})


def reading(system="", *texts, limits=None, permission=None, **more):
    """A bare string among `texts` is the user's."""
    messages = [Message("user", text) if isinstance(text, str) else text for text in texts or ["Go."]]
    return Reading(Prompt("m", system, messages, **more), limits or Limits(), permission or Permission())


def speeches(read):
    """What each move says."""
    return {name: speech_for(move, read, Occasion("c", "c#1")) for name, move in moves_for(read).items()}


def arguments(one, *texts, system=""):
    """Those of a plain call of one tool."""
    [use] = speeches(reading(system, *texts, tools=[one]))[f"calls {one.name}"].calls
    return use.args


def offered(*tools):
    return [
        {
            "type": "function",
            "function": {"name": one.name, "description": one.description, "parameters": one.parameters},
        }
        for one in tools
    ]


@contextmanager
def improvising(
    folder, boldness=0, seed=1, given=(), script="{}", permission=None, cassette=None, everywhere=True, faults=()
):
    """`given` maps sites to moves. The gateway gets `choices`, and `cassette` makes that source from the log."""
    choices = Choices(seed, [Choice(REPLY, site, move) for site, move in dict(given).items()])
    scripted = Scripted(from_yaml(dict[str, Script], script), folder)

    def source(log):
        played = cassette and cassette(log)
        return Improvised(log, MoveChooser(choices, boldness), permission or Permission(), scripted, played, everywhere)

    with serving(folder, source=source, faults=faults) as gateway:
        gateway.choices = choices
        yield gateway


def converse(gateway, *messages, **fields):
    """Answers each call until a reply has none, and gives each reply's text and calls."""
    messages, replies = list(messages), []
    for _ in range(30):
        reply = gateway.chat(*messages, **fields)
        calls = [call["function"] for call in reply.get("tool_calls") or ()]
        replies.append((reply["content"], [(call["name"], json.loads(call["arguments"])) for call in calls]))
        if not calls:
            return replies
        messages += [reply, *result_of(reply)]
    raise AssertionError(f"it never ended: {replies}")


def told(gateway, field="move"):
    return [event.get(field) for event in gateway.data("observed.improvisation")]
