"""What Bedrock refuses over Converse. The reports are of Claude, so that is where they are certain."""

from collections.abc import Sequence
from typing import Any

from scrimmage.refusals.claude import NO_PREFILL, NOT_BOTH, from_version, sampling_flaw, signature_flaw
from scrimmage.refusals.request import ModelRequest, Objection
from scrimmage.refusals.rounds import holder
from scrimmage.refusals.rulebook import Rulebook, Setting

BOOK = Rulebook("anthropic", turns="messages")
rule = BOOK.rule

_FROM_THE_MODEL = "The model returned the following errors: "


@rule("turns", "https://github.com/strands-agents/harness-sdk/issues/1435")
def result_without_call(request: ModelRequest) -> Objection | None:
    """A tool's result is not of a call in the assistant's turn before it."""
    for round in request.uneven_rounds:
        if round.unasked and len(round.results) > len(round.calls):
            place = holder(request.turns, round.answered_in, round.unasked[0])
            flaw = "exceeds the number of toolUse blocks of previous turn"
            message = f"The number of toolResult blocks at messages.{place}.content {flaw}."
            return Objection(message, turns=[place, *round.asked_in], calls=round.unasked)
    return None


@rule("turns", "https://github.com/zeroclaw-labs/zeroclaw/pull/1476")
def call_without_result(request: ModelRequest) -> Objection | None:
    """A tool call has no result in the next user turn."""
    for round in request.uneven_rounds:
        if round.unanswered and round.answered_in:
            message = _expected(round.answered_in[0], round.unanswered)
            return Objection(message, turns=round.asked_in[-1:] + round.answered_in, calls=round.unanswered)
    return None


@rule("turn", "https://github.com/anomalyco/opencode/pull/41780")
def split_results(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """A tool's result is in a message of its own, and not in the one straight after its call."""
    ids = request.turns[place].results
    if not ids or place == 0 or request.turns[place - 1].json["role"] != "user" or request.has_stray_result(place):
        return None
    return Objection(_expected(place - 1, ids), turns=[place, place - 1], calls=ids)


def _expected(place: int, ids: Sequence[str]) -> str:
    return f"Expected toolResult blocks at messages.{place}.content for the following Ids: {', '.join(ids)}"


@rule("request", "https://github.com/patriceckhart/zot/pull/18")
def calls_without_tools(request: ModelRequest) -> Objection | None:
    """The conversation has tool calls, and the request has no tools."""
    if request.prompt.sent.tools.json:
        return None
    for place, turn in enumerate(request.turns):
        if turn.calls:
            message = "The toolConfig field must be defined when using toolUse and toolResult content blocks."
            return Objection(message, turns=[place])
    return None


@rule("turn", "https://github.com/earendil-works/pi/pull/3443")
def empty_message(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """A message has no content, as when an empty reply is kept in the conversation."""
    if message["content"]:
        return None
    advice = "Add a ContentBlock object to the content field and try again."
    flaw = f"The content field in the Message object at messages.{place} is empty."
    is_prefill = request.is_last(place) and message["role"] == "assistant"
    return Objection(f"{flaw} {advice}", turns=[place], certain=not is_prefill)


@rule("turn", "https://github.com/LibreChat-AI/agents/pull/501")
def blank_text(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """A text block is empty. A message of nothing but whitespace is said to count as that too."""
    is_blank = not any(said.text.strip() for said in request.turns[place].messages)
    for number, block in enumerate(message["content"]):
        if "text" in block and (is_blank or not block["text"]):
            field = f"The text field in the ContentBlock object at messages.{place}.content.{number}"
            advice = "Add text to the text field, and try again."
            return Objection(f"{field} is blank. {advice}", turns=[place], certain=not block["text"])
    return None


@rule("turn", "https://github.com/maximhq/bifrost/pull/6942")
def thinking_signature(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """The signature of Claude's reasoning is not one that was issued."""
    if request.model is None:  # Other models reason without one.
        return None
    for number, block in enumerate(message["content"]):
        reasoning = block.get("reasoningContent", {}).get("reasoningText")
        flaw = reasoning and signature_flaw(reasoning.get("signature"), f"messages.{place}.content.{number}")
        if flaw:
            return Objection(_FROM_THE_MODEL + flaw, turns=[place])
    return None


@rule("request", "https://platform.claude.com/docs/en/api/errors", from_version(4, 6))
def prefill(request: ModelRequest) -> Objection | None:
    """The conversation ends with the assistant's text, which Claude 4.6 and later do not continue."""
    last = request.turns[-1]
    if last.role != "assistant" or last.calls or not last.messages[0].text:
        return None
    return Objection(_FROM_THE_MODEL + NO_PREFILL, turns=[len(request.turns) - 1])


@rule(
    Setting("inferenceConfig"),
    "https://github.com/NousResearch/hermes-agent/pull/111438",
    from_version(4, 7),
    recoverable=True,
)
def sampling(request: ModelRequest) -> Objection | None:
    """Claude 4.7 or later is sent a `temperature` or a `topP` other than the default."""
    config = request.settings.inferenceConfig
    flaw = sampling_flaw(config.get("temperature"), config.get("topP"), None)
    return Objection(_FROM_THE_MODEL + flaw) if flaw else None


@rule(
    Setting("inferenceConfig"),
    "https://github.com/aws-samples/bedrock-access-gateway/issues/191",
    from_version(4, 5),
    recoverable=True,
)
def temperature_with_top_p(request: ModelRequest) -> Objection | None:
    """Claude 4.5 or later is sent both `temperature` and `topP`."""
    config = request.settings.inferenceConfig
    if config.get("temperature") is None or config.get("topP") is None:
        return None
    return Objection(_FROM_THE_MODEL + NOT_BOTH)
