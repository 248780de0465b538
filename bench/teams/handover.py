"""Two reorderings, each harmless alone: the cache is warmed late, and the migration is early.

8 agents in threads, 72 replies.
"""

import sys
import threading

from kit import SOUND, each, in_threads, work

warm = threading.Event()
migrated = threading.Event()


def warmer():
    work("warmer", "warm the cache", 3)
    warm.set()
    work("warmer", "report", 5)


def migrator():
    work("migrator", "migrate", 11)
    migrated.set()


def reader():
    work("reader", "plan the query", 6)
    cached = warm.is_set()
    work("reader", "write the query", 2)
    if not cached and migrated.is_set() and not SOUND:
        sys.exit("read the old column from the new schema")


def analyst(agent):
    work(agent, "analyse", 9)


in_threads(warmer, migrator, reader, *each(analyst, "analyst", 5))
