"""What Claude refuses over Messages and over Bedrock's Converse alike."""

from typing import Any

from scrimmage.wire.signatures import could_be_issued


def signature_flaw(signature: Any, block: str) -> str | None:
    """`block` reads `messages.1.content.0`."""
    if signature is None:
        return f"{block}.thinking.signature: Field required"
    if not could_be_issued(signature):
        return f"{block}: Invalid `signature` in `thinking` block"
    return None
