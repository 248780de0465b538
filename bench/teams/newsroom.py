"""Two reorderings among four agents, each harmless alone. Together they print the draft in place of the final text.

If the archivist is early, the archive holds the draft, but the printer reads the desk's copy. If the janitor is early,
the printer falls back on the archive, but that holds the final text.

12 agents in processes that share files, 98 replies.
"""

import os
import sys

from kit import SOUND, ask, each, in_processes, read, work, write


def author():
    work("author", "Check the sources", 2)
    ask("author", "Correct the figures.")
    write("desk.txt", "final")
    work("author", "Pitch a sequel", 4)


def archivist():
    work("archivist", "Catalogue last week", 9)
    ask("archivist", "Label today's folder.")
    write("archive.txt", read("desk.txt"))


def reporter(agent):
    work(agent, "Follow a lead", 8)


def printer():
    work("printer", "Lay out the page", 2)
    ask("printer", "Choose the headline.")
    try:
        text = read("desk.txt")
    except FileNotFoundError:
        text = read("archive.txt")
    write("paper.txt", text)
    work("printer", "Plan the delivery", 4)


def janitor():
    work("janitor", "List old files", 9)
    ask("janitor", "Approve the clean-up.")
    if SOUND:
        os.replace("desk.txt", "archive.txt")
    else:
        os.remove("desk.txt")


def translator(agent):
    work(agent, "Translate the digest", 8)


write("desk.txt", "draft")
in_processes(author, *each(reporter, "reporter", 4), archivist)
in_processes(printer, *each(translator, "translator", 4), janitor)
if read("paper.txt") != "final":
    sys.exit("the draft was printed")
