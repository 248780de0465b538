"""The two errors that end a command with a message instead of a traceback."""


class UsageError(Exception):
    """The user asked for something that cannot be done as written. Exit code 2."""


class InternalError(Exception):
    """Scrimmage could not do its own part, as on a full disk. Exit code 3."""
