"""A request as the text by which faults and turns know it."""

from scrimmage.exchange.wording import texts_of
from scrimmage.models.call import Call


def call_texts(call: Call) -> list[str]:
    """Redacted as the stored ones are, since phrases are cut from them."""
    redact = call.secrets.redact_text
    return texts_of(redact(call.prompt.system), [(m.role, redact(m.text)) for m in call.prompt.messages])
