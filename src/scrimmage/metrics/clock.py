"""The calendar time of a run."""

from datetime import UTC, datetime

from scrimmage.history import History


def started_at(history: History) -> datetime:
    """The start of 1970 for a history that does not say."""
    try:
        return datetime.fromisoformat(history.info["started_at"]).astimezone(UTC)
    except (KeyError, TypeError, ValueError):
        return datetime.fromtimestamp(0, UTC)
