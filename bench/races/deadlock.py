"""Two agents lock the same two documents in opposite orders."""

from threading import Lock

from kit import FIXED, ask, in_threads, think

locks = {"api": Lock(), "schema": Lock()}


def edit(agent, turns, documents):
    think(agent, turns)
    first, second = sorted(documents) if FIXED else documents
    with locks[first]:
        ask(agent, f"edit {first}")
        with locks[second]:
            ask(agent, f"edit {second}")


in_threads(lambda: edit("backend", 0, ["api", "schema"]), lambda: edit("dba", 4, ["schema", "api"]))
