"""Ollama's /api/chat."""

import re

from scrimmage.wire.framing import NDJSON
from scrimmage.wire.ollama.reading import read_reply
from scrimmage.wire.ollama.request import read_prompt
from scrimmage.wire.ollama.writing import overflow, write_error, write_reply, write_stream, write_stream_error

__all__ = ["overflow", "read_prompt", "read_reply", "write_error", "write_reply", "write_stream", "write_stream_error"]

NAME = "ollama"
PROVIDER = "ollama"
ENDING = re.compile(rb'"done": ?true(?!.*"done": ?false)')
"""A call's arguments may have a `done` too, but the line's own comes after them."""
FRAMING = NDJSON
