"""The calendar time of a run."""

from datetime import UTC, datetime

from scrimmage.history import History
from scrimmage.history.views import run_info
from scrimmage.text.times import parse_iso


def started_at(history: History) -> datetime:
    """The start of 1970 for a history that does not say."""
    try:
        return parse_iso(run_info(history).started_at or "")
    except ValueError:
        return datetime.fromtimestamp(0, UTC)
