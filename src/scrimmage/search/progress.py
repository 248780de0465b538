"""Shows that a search is going on."""

import time

from scrimmage.report.console import Console
from scrimmage.scenario.load import Test
from scrimmage.text.terminal import one_line

_LOG_SECONDS = 10
"""Between two lines where there is no terminal, as in CI."""


class Progress:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._logged = time.monotonic()

    def tell(self, test: Test, text: str) -> None:
        if self._console.live:
            self._console.status(f"{test.scenario.name}: {text}")
        elif time.monotonic() - self._logged >= _LOG_SECONDS:
            self._console.detail(f"{one_line(test.scenario.name)}: {text}")
            self._logged = time.monotonic()
