"""OpenAI Responses."""

import re

from scrimmage.wire.chat.errors import write_error
from scrimmage.wire.framing import SSE
from scrimmage.wire.responses.errors import overflow, write_stream_error
from scrimmage.wire.responses.reading import read_reply
from scrimmage.wire.responses.request import read_prompt
from scrimmage.wire.responses.streaming import write_stream
from scrimmage.wire.responses.writing import write_reply

__all__ = ["overflow", "read_prompt", "read_reply", "write_error", "write_reply", "write_stream", "write_stream_error"]

NAME = "responses"
PROVIDER = "openai"
ENDING = re.compile(rb'"type": ?"response\.(?:completed|incomplete|failed)"')
FRAMING = SSE
