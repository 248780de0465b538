"""Stand-ins for agents, for `LocalBoard.add`."""

import asyncio
from collections.abc import Callable

from scrimmage.roster.backends.interface import Backend, TurnFailed


class NoopBackend(Backend):
    """Answers every turn with "ok", and does nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.prompts: list[str] = []
        """What it was told, one for each attempt at a turn."""

    async def start(self) -> None:
        pass

    async def turn(self, prompt: str) -> str:
        self.prompts.append(prompt)
        return "ok"

    async def stop(self) -> None:
        pass


class FailingBackend(NoopBackend):
    """Fails its first `times` attempts, and then answers "ok"."""

    def __init__(self, times: int) -> None:
        super().__init__()
        self._times = times

    async def turn(self, prompt: str) -> str:
        answer = await super().turn(prompt)
        if len(self.prompts) <= self._times:
            raise TurnFailed(f"attempt {len(self.prompts)} failed")
        return answer


class FunctionBackend(NoopBackend):
    """Calls a function with each prompt. It runs in a thread, so it may block, and may call the board."""

    def __init__(self, function: Callable[[str], object]) -> None:
        super().__init__()
        self._function = function

    async def turn(self, prompt: str) -> str:
        answer = await super().turn(prompt)
        await asyncio.to_thread(self._function, prompt)
        return answer
