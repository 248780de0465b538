"""The agent with the most to do removes the shared folder when it is done."""

import os
import shutil

from kit import FIXED, in_processes, think, write


def export():
    think("exporter", 2)
    write("shared/export")


def summarise():
    think("summariser", 8)
    if not FIXED:
        shutil.rmtree("shared")


os.mkdir("shared")
in_processes(export, summarise, lambda: think("indexer", 4))
