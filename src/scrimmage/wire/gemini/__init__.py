"""Gemini generateContent."""

import re

from scrimmage.wire.framing import SSE
from scrimmage.wire.gemini.reading import read_reply
from scrimmage.wire.gemini.request import read_prompt
from scrimmage.wire.gemini.writing import overflow, write_error, write_reply, write_stream, write_stream_error

__all__ = ["overflow", "read_prompt", "read_reply", "write_error", "write_reply", "write_stream", "write_stream_error"]

NAME = "gemini"
PROVIDER = "google"
ENDING = re.compile(rb'"(?:finishReason|blockReason)": ?"')
FRAMING = SSE
