"""Bedrock Converse."""

import re

from scrimmage.wire.converse.errors import overflow, write_error, write_stream_error
from scrimmage.wire.converse.reading import read_reply
from scrimmage.wire.converse.request import read_prompt
from scrimmage.wire.converse.writing import write_reply, write_stream
from scrimmage.wire.event_stream import EVENT_STREAM

__all__ = ["overflow", "read_prompt", "read_reply", "write_error", "write_reply", "write_stream", "write_stream_error"]

NAME = "converse"
PROVIDER = "bedrock"
ENDING = re.compile(rb'^\{"messageStop":')
FRAMING = EVENT_STREAM
