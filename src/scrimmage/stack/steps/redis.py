"""One Redis command."""

import socket
from typing import Any

from scrimmage.run.places import Places
from scrimmage.run.stage import Stage
from scrimmage.scenario.stack import Redis
from scrimmage.sources.redis.connection import Address, Connection
from scrimmage.stack.steps.failure import StepFailed, reason
from scrimmage.text.encoding import encode


async def send(stage: Stage, step: Redis, timeout: float) -> Any:
    urls = [step.url, *(source.redis for source in stage.scenario.events)]
    if "REDIS_PORT" in stage.env:
        urls.append("redis://127.0.0.1:${REDIS_PORT}")
    if not (url := next(filter(None, urls), None)):
        raise StepFailed("it does not say which Redis; add url, or a service called redis")
    command = step.command or ["XADD", str(step.stream), "*"]
    for name, value in step.fields.items():
        command += [name, value if isinstance(value, str) else encode(value).decode()]

    def dialogue(line: socket.socket) -> Any:
        return Connection(line, address).call(*command)

    try:
        address = Address.parse(stage.expand(url))
        return await Places.of(stage).talk(address.host, address.port, timeout, dialogue)
    except TimeoutError:
        raise
    except (OSError, ValueError) as error:
        raise StepFailed(f"{command[0]} failed: {reason(error)}") from None
