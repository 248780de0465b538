"""One Redis command."""

import socket
from collections.abc import Mapping, Sequence
from typing import Any

from scrimmage.errors import reason
from scrimmage.sandbox.network import Network
from scrimmage.scenario.environment import expand
from scrimmage.scenario.steps import Redis
from scrimmage.sources.redis.address import Address
from scrimmage.sources.redis.connection import Connection
from scrimmage.stack.steps.failure import StepFailed
from scrimmage.text.encoding import encode


async def send(
    network: Network, step: Redis, timeout: float, known_urls: Sequence[str], variables: Mapping[str, str]
) -> Any:
    urls = [step.url, *known_urls]
    if "REDIS_PORT" in variables:
        urls.append("redis://127.0.0.1:${REDIS_PORT}")
    url = next(filter(None, urls), None)
    if url is None:
        raise StepFailed("it does not say which Redis; add url, or a service called redis")
    command = step.command or ["XADD", str(step.stream), "*"]
    for name, value in step.fields.items():
        command += [name, value if isinstance(value, str) else encode(value).decode()]

    def dialogue(line: socket.socket) -> Any:
        return Connection(line, address).call(*command)

    try:
        address = Address.parse(expand(url, variables))
        return await network.talk(address.host, address.port, timeout, dialogue)
    except TimeoutError:
        raise
    except (OSError, ValueError) as error:
        raise StepFailed(f"{command[0]} failed: {reason(error)}") from None
