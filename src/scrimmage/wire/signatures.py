"""The opaque values that providers issue with a model's thoughts, and demand back unchanged."""

from base64 import b64encode
from hashlib import shake_128

_MARK = b"scrimmage"
"""Nine bytes are twelve whole characters of base64, so every signature opens alike."""
_OPENING = b64encode(_MARK).decode()


def sign(text: str) -> str:
    """It follows from the text alone, so it can be checked with no memory, in a later run too."""
    digest = shake_128(text.encode(errors="replace")).hexdigest(21)
    # Hex digits keep `+` and `/` out, which clients that hold a signature as bytes write back in another alphabet.
    return b64encode(_MARK + digest.encode()).decode()


def is_ours(signature: str) -> bool:
    return signature.startswith(_OPENING)
