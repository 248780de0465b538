"""The one record of a run, and the words in which it is read and judged."""

from scrimmage.history.events import FORMAT, Event, is_reserved
from scrimmage.history.folder import RunFolder, check_format
from scrimmage.history.history import History
from scrimmage.history.log import Log
from scrimmage.history.matching import EventPattern, TextMatcher
from scrimmage.history.result import Failure, Result, Status
from scrimmage.history.tasks import TaskState, fold_tasks
from scrimmage.history.verdict import Verdict

__all__ = [
    "FORMAT",
    "Event",
    "EventPattern",
    "Failure",
    "History",
    "Log",
    "Result",
    "RunFolder",
    "Status",
    "TaskState",
    "TextMatcher",
    "Verdict",
    "check_format",
    "fold_tasks",
    "is_reserved",
]
