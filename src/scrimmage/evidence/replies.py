"""A mapping of replies that met none, against what the agents did say."""

from scrimmage.history import History
from scrimmage.history.matching import named
from scrimmage.history.messages import reply_of
from scrimmage.history.views import ModelCall, model_calls
from scrimmage.scenario.sources import ReplyPattern
from scrimmage.text.likeness import closest, instead, lookalike, near_phrases
from scrimmage.text.words import quoted


def missed_reply(history: History, pattern: ReplyPattern) -> str:
    whose = "any agent" if pattern.agent == "*" else pattern.agent
    calls = _answered(history, pattern.agent)
    if not calls:
        return f"`events` maps replies of {whose}, and there was none{instead(pattern.agent, _agents(history))}"
    phrases = " ".join(pattern.text.phrases) if pattern.text else ""
    if pattern.agent == "*" and phrases in _agents(history):
        return f'`events` maps replies that say "{phrases}", and none did; for the agent, write {{agent: {phrases}}}'
    nearest = near_reply(history, pattern) or closest(phrases, _texts(history, calls))
    if nearest and pattern.text:
        why = pattern.text.mismatch(nearest) or "fits"
        return f"no reply of {whose} is one that `events` maps; the nearest, {quoted(nearest)}, {why}"
    message = f"`events` maps replies of {whose}, and none had text"
    if tools := [one["name"] for call in calls for one in reply_of(history, call).get("calls", ())]:
        message += f"; to map a call, write {{tool: {tools[-1]}, event: TYPE}}"
    return message


def near_reply(history: History, pattern: ReplyPattern) -> str | None:
    """A reply that it misses only by a slip in the agent's name, or in the text."""
    calls = _answered(history, pattern.agent)
    if not calls:
        meant = lookalike(pattern.agent, _agents(history))
        return next(filter(pattern.fits_text, _texts(history, _answered(history, meant or ""))), None)
    phrases = pattern.text.phrases if pattern.text else []
    return next((text for text in _texts(history, calls) if any(near_phrases(text, phrases))), None)


def _answered(history: History, agent: str) -> list[ModelCall]:
    calls = [call for call in model_calls(history) if call.reply and call.request.lane != "side"]
    return [call for call in calls if named(agent, call.event.agent)]


def _agents(history: History) -> list[str]:
    return [call.event.agent for call in _answered(history, "*") if call.event.agent]


def _texts(history: History, calls: list[ModelCall]) -> list[str]:
    return [reply_of(history, call).get("text", "") for call in calls]
