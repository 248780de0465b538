"""A refused request is sent again at once."""

import time

from kit import FIXED, ModelError, ask, in_threads


def work(agent):
    while True:
        try:
            return ask(agent, "summarise")
        except ModelError as error:
            if FIXED:
                time.sleep(error.retry_after)


in_threads(lambda: work("reader-1"), lambda: work("reader-2"))
