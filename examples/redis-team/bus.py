"""Mailboxes and event streams on Redis."""

import json
import os
import time
from datetime import UTC, datetime

import redis


class Bus:
    def __init__(self, name):
        self.name, self.mailbox = name, f"team:mailbox/{name}"
        self.redis = redis.Redis("127.0.0.1", int(os.environ["REDIS_PORT"]), decode_responses=True, socket_timeout=None)

    def send(self, recipient, message, **payload):
        self._add(f"team:mailbox/{recipient}", payload, sender=self.name, recipient=recipient, message=message)

    def emit(self, event, stream="events", **payload):
        self._add(f"team:{stream}", {"agent": self.name, **payload}, event=event)

    def receive(self, sender=None):
        """The oldest envelope, or the oldest from `sender`. It is deleted at once."""
        while True:
            # Always from the start, since a cursor would tell Redis that the envelopes passed over have been read.
            for _, entries in self.redis.xread({self.mailbox: "0"}, block=0):
                for id, envelope in entries:
                    if sender in (None, envelope["sender"]):
                        self.redis.xdel(self.mailbox, id)
                        return envelope
            time.sleep(0.01)

    def _add(self, stream, payload, **fields):
        self.redis.xadd(stream, {"timestamp": datetime.now(UTC).isoformat(), **fields, "payload": json.dumps(payload)})
