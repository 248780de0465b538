"""The two errors that end a command with a message instead of a traceback."""


class UsageError(Exception):
    """The user asked for something that cannot be done as written. Exit code 2."""


class InternalError(Exception):
    """Scrimmage could not do its own part, as on a full disk. Exit code 3."""


def reason(error: Exception) -> str:
    """What went wrong, without Python's decoration."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error) or type(error).__name__
    if error.filename:
        return f"{error.strerror}: {error.filename}"
    return error.strerror
