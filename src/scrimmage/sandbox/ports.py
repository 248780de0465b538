"""Free ports that stay free until a service gets round to using them."""

import socket
import sys
from contextlib import ExitStack, suppress
from random import SystemRandom

from scrimmage.errors import InternalError

# Below the range from which the system gives out ports unasked, so that no passing connection takes one.
_PORTS = range(20_000, 32_768)
_TRIES = 1000


def claim_port(claims: ExitStack) -> int:
    """A port that nothing listens on, and that no other run is given until `claims` closes."""
    for port in (SystemRandom().choice(_PORTS) for _ in range(_TRIES)):
        with suppress(OSError), ExitStack() as attempt:
            if sys.platform == "linux":  # The name is a lock, which the kernel frees even if this process is killed.
                attempt.enter_context(socket.socket(socket.AF_UNIX)).bind(f"\0scrimmage-port-{port}")
            with socket.socket() as probe:
                probe.bind(("", port))
            claims.enter_context(attempt.pop_all())
            return port
    raise InternalError(f"found no free port between {_PORTS[0]} and {_PORTS[-1]}")
