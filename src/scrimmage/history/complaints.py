"""Keeps a client in a loop from filling the history with complaints."""

from collections import defaultdict

_MOST = 10


class Complaints:
    def __init__(self) -> None:
        self._made: dict[str | None, set[str]] = defaultdict(set)

    def is_news(self, check: str | None, message: str) -> bool:
        made = self._made[check]
        if message in made or len(made) >= _MOST:
            return False
        made.add(message)
        return True
