"""Anthropic Messages."""

import re

from scrimmage.wire.framing import SSE
from scrimmage.wire.messages.reading import read_reply
from scrimmage.wire.messages.request import read_prompt
from scrimmage.wire.messages.writing import overflow, write_error, write_reply, write_stream, write_stream_error

__all__ = ["overflow", "read_prompt", "read_reply", "write_error", "write_reply", "write_stream", "write_stream_error"]

NAME = "messages"
PROVIDER = "anthropic"
ENDING = re.compile(rb'"type": ?"message_(?:delta|stop)"')
FRAMING = SSE
