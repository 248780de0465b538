"""The JSON in which everything is stored."""

import json
from typing import Any

import msgspec

_encoder = msgspec.json.Encoder(enc_hook=str)


def encode(value: Any) -> bytes:
    """JSON, even for text with half a surrogate pair, which a team can send and UTF-8 cannot hold."""
    try:
        return _encoder.encode(value)
    except UnicodeEncodeError:
        text = json.dumps(msgspec.to_builtins(value, enc_hook=str))
        finite = json.loads(text, parse_constant=lambda name: None)  # NaN and Infinity become null, as with msgspec.
        return json.dumps(finite, ensure_ascii=False).encode(errors="replace")
