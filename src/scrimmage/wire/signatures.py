"""The opaque values that providers issue with a model's thoughts, and demand back unchanged."""

import re
from base64 import b64decode, b64encode
from hashlib import shake_128

_MARK = b"scrimmage"
"""Nine bytes are twelve whole characters of base64, so every signature opens alike."""
_OPENING = b64encode(_MARK).decode()
_SEAL_LENGTH = 6
_UNCHECKED = "skip_thought_signature_validator"
"""What Google tells clients to put on a call that Gemini did not make."""
_REAL = re.compile(r"[A-Za-z0-9+/]{100,}=*")


def sign(text: str) -> str:
    """It follows from the text alone, so it can be checked with no memory, in a later run too."""
    return _sealed(shake_128(text.encode(errors="replace")).hexdigest(18).encode())


def sign_call(name: str, live: bool) -> str:
    """For the first call of one of Gemini's replies."""
    return _UNCHECKED if live else sign(name)


def is_intact(signature: str) -> bool:
    """Whether `sign` gave it for some text."""
    try:
        digest = b64decode(signature)[len(_MARK) : -_SEAL_LENGTH]
    except ValueError:
        return False
    return signature == _sealed(digest)


def could_be_issued(signature: str) -> bool:
    """By us or by Anthropic, whose own may come from a stored conversation, and cannot be checked."""
    return is_intact(signature) if is_ours(signature) else bool(_REAL.fullmatch(signature))


def _sealed(digest: bytes) -> str:
    # Hex digits keep `+` and `/` out, which clients that hold a signature as bytes write back in another alphabet.
    return b64encode(_MARK + digest + shake_128(digest).hexdigest(_SEAL_LENGTH // 2).encode()).decode()


def is_ours(signature: str) -> bool:
    return signature.startswith(_OPENING)
