"""What the history keeps of a request that a provider would refuse: the rule, and the messages that break it."""

from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history.payloads.exchange import ObservedRefusal
from scrimmage.history.secrets import Secrets
from scrimmage.refusals.rulebook import Finding, rulebook
from scrimmage.text.encoding import encode
from scrimmage.wire.model import Message, Piece

_MOST_TURNS = 6
_MOST_CALLS = 8
_TEXT_LENGTH = 60
_START = 200
"""As much as `model.replied` keeps of a text."""


def observed(call: ModelExchange, finding: Finding, refused: bool) -> ObservedRefusal:
    objection = finding.objection
    turns = call.prompt.sent.turns
    places = [place for place in objection.turns[:_MOST_TURNS] if 0 <= place < len(turns)]
    offending = turns[places[0]].messages if places else []
    replies = [message for message in offending if message.role == "assistant"]
    calls = [id for id in objection.calls if id]
    if not calls:  # Gemini's calls need no id, and are then known by their names.
        calls = [use.id or use.name for reply in replies for use in reply.calls]
    book = rulebook(call.protocol.NAME)
    shown = [f"{book.turns}[{place}] {_line(turns[place], call.secrets)}" for place in sorted(set(places)) if book]
    return ObservedRefusal(
        request=call.seq,
        rule=finding.rule.name,
        meaning=finding.rule.meaning,
        status=objection.status,
        message=objection.message,
        refused=refused,
        certain=finding.certain,
        recoverable=finding.rule.recoverable,
        shown=[*shown, objection.about] if objection.about else shown,
        calls=calls[:_MOST_CALLS],
        said=call.secrets.cut(replies[0].text, _START) if replies else None,
        issued_at=objection.issued_at,
    )


def _line(turn: Piece, secrets: Secrets) -> str:
    if not turn.messages or turn.messages[0].reference:  # Such as reasoning, for which a `Message` has no place.
        return secrets.cut(encode(turn.json).decode(), 2 * _TEXT_LENGTH)
    role = turn.json.get("role") or turn.json.get("type") or turn.role
    parts = [part for message in turn.messages for part in _parts(message, secrets)]
    if len(parts) > _MOST_CALLS:
        parts[_MOST_CALLS:] = [f"and {len(parts) - _MOST_CALLS} more"]
    return f"{role}: {', '.join(parts) or 'nothing'}"


def _parts(message: Message, secrets: Secrets) -> list[str]:
    text = repr(secrets.redact_text(secrets.cut(message.text, _TEXT_LENGTH)))
    if len(message.text) > _TEXT_LENGTH:
        text += "…"
    if message.role == "tool":
        return [f"the result of {message.call_id or 'a call'} {text}"]
    calls = [f"calls {use.name} ({use.id})" if use.id else f"calls {use.name}" for use in message.calls]
    return [text, *calls] if message.text else calls
