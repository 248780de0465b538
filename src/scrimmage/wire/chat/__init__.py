"""OpenAI Chat Completions."""

import re

from scrimmage.wire.chat.errors import overflow, write_error, write_stream_error
from scrimmage.wire.chat.reading import read_reply
from scrimmage.wire.chat.request import read_prompt
from scrimmage.wire.chat.writing import write_reply, write_stream
from scrimmage.wire.framing import SSE

__all__ = ["overflow", "read_prompt", "read_reply", "write_error", "write_reply", "write_stream", "write_stream_error"]

NAME = "chat"
PROVIDER = "openai"
ENDING = re.compile(rb'"finish_reason": ?"|data: ?\[DONE\]')
FRAMING = SSE
