"""The script that the team's interpreter is given in place of the team's own. Its first argument says what to do.

It is run by its path, and leaves no trace of itself in `sys.path` or `sys.modules`. So whatever the team imports is
loaded as in a cold run, even a module that is used here too.
"""

import sys


def _prepare():  # type: ignore[no-untyped-def]
    """Returns the function that runs the program. A warm parent returns only in its forks."""
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        del sys.path[0]
    import os

    path = sys.path[:]
    modules = set(sys.modules)
    order = eval(sys.argv[1])

    # Only the standard library, since the team's PYTHONPATH may hold a module with a standard name.
    library = os.path.dirname(os.__file__)
    sys.path[:] = [os.path.dirname(os.path.dirname(__file__)), *(entry for entry in path if entry.startswith(library))]
    part = __import__(f"inside.{order['part']}", fromlist=["prepare"])
    del sys.path_importer_cache[sys.path[0]]
    sys.path[:] = path
    for name in set(sys.modules) - modules - {"atexit"}:  # In Python 3.9, a second `atexit` would displace the first.
        del sys.modules[name]
    return part.prepare(order)


if __name__ == "__main__":
    _prepare()()  # type: ignore[no-untyped-call]
