"""What Bedrock refuses over Converse. The reports are of Claude, so that is where they are certain."""

from typing import Any

from scrimmage.refusals.request import ModelRequest, Objection
from scrimmage.refusals.rounds import holder
from scrimmage.refusals.rulebook import Rulebook
from scrimmage.wire.signatures import could_be_issued

BOOK = Rulebook("anthropic", turns="messages")
rule = BOOK.rule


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


@rule("turns", "https://github.com/Amazon-Q-Developer/language-servers/pull/1235")
def call_without_result(request: ModelRequest) -> Objection | None:
    """A tool call has no result in the next user turn."""
    for round in request.uneven_rounds:
        if round.unanswered and round.answered_in:
            ids = ", ".join(round.unanswered)
            message = (
                f"Expected toolResult blocks at messages.{round.answered_in[0]}.content for the following Ids: {ids}"
            )
            return Objection(message, turns=round.asked_in[-1:] + round.answered_in, calls=round.unanswered)
    return None


@rule("request", "https://github.com/langgenius/dify/issues/7328")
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
    return Objection(f"The content field in the Message object at messages.{place} is empty. {advice}", turns=[place])


@rule("turn", "https://github.com/aws-samples/bedrock-engineer/issues/8")
def blank_text(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """A text block is empty. Whitespace is said to count as that too."""
    for number, block in enumerate(message["content"]):
        if "text" in block and not block["text"].strip():
            field = f"The text field in the ContentBlock object at messages.{place}.content.{number}"
            advice = "Add text to the text field, and try again."
            return Objection(f"{field} is blank. {advice}", turns=[place], certain=not block["text"])
    return None


@rule("turn", "https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ReasoningTextBlock.html")
def thinking_signature(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """The signature of Claude's reasoning is not one that was issued."""
    if request.model is None:  # Other models reason without one.
        return None
    for number, block in enumerate(message["content"]):
        reasoning = block.get("reasoningContent", {}).get("reasoningText")
        if reasoning and not could_be_issued(reasoning.get("signature") or ""):
            flaw = f"messages.{place}.content.{number}: Invalid `signature` in `thinking` block"
            return Objection(f"The model returned the following errors: {flaw}", turns=[place])
    return None
