"""The builder announces its work before it has written it. The reviewer polls for the announcement."""

import os
import time

from kit import FIXED, ask, in_processes, read, think, write


def build():
    think("builder", 1)
    if not FIXED:
        write("submitted")
    write("code", ask("builder", "write the code"))
    write("submitted")


def review():
    while not os.path.exists("submitted"):
        time.sleep(0.02)
    think("reviewer", 2)
    ask("reviewer", f"review {read('code')}")


in_processes(build, review)
