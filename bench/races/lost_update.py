"""Two processes add to one file of notes, and ask the model between reading it and writing it."""

import fcntl

from kit import FIXED, ask, check, in_processes, read, think, write


def add_note(agent, turns):
    think(agent, turns)
    with open("lock", "w") as lock:
        if FIXED:
            fcntl.flock(lock, fcntl.LOCK_EX)
        notes = read("notes")
        ask(agent, "word the note")
        write("notes", f"{notes}{agent}\n")


write("notes")
in_processes(lambda: add_note("scout", 0), lambda: add_note("analyst", 4))
check(len(read("notes").split()) == 2, "a note was lost")
