"""Waiting for a condition, where a test would otherwise sleep."""

import inspect
import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_for(condition: Callable[[], T], timeout: float = 5, interval: float = 0.05, *, what: str = "") -> T:
    """Calls `condition` until it returns something true, and returns that. A failed `assert` in it means "not yet".

    The TimeoutError quotes the condition, and says how it last came out. SCRIMMAGE_TIME_SCALE multiplies `timeout`.
    """
    __tracebackhide__ = True
    if inspect.iscoroutinefunction(condition):
        raise TypeError("wait_for blocks: in async code, use await asyncio.to_thread(wait_for, plain_function)")
    timeout *= float(os.environ.get("SCRIMMAGE_TIME_SCALE") or 1)
    deadline = time.monotonic() + timeout
    while True:
        try:
            if value := condition():
                return value
            last = f"returned {value!r}"
        except AssertionError as error:
            last = f"failed: {error}"
        left = deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError(f"waited {timeout:g} s for {what or _source(condition)}; it last {last}")
        time.sleep(min(interval, left))


def _source(condition: Callable[[], object]) -> str:
    name = getattr(condition, "__name__", repr(condition))
    if name != "<lambda>":
        return name
    try:
        return f"`{' '.join(inspect.getsource(condition).split())}`"
    except OSError:
        return name
