"""What a team changed beyond itself: files of its workspace, and other people's servers."""

import re

from scrimmage.history.history import History, view
from scrimmage.history.outside import OutsideCall, outside_calls
from scrimmage.history.payloads.outside import HttpRequested, McpCalled
from scrimmage.history.payloads.watched import ObservedWrite
from scrimmage.text.encoding import encode

_BOOKKEEPING = re.compile(
    r"(?i)(?:^|/)(?:\.|tmp)|(?<![a-z])(?:logs?|logging|logfile|audit|debug|transcripts?|metrics|caches?|sessions?"
    r"|checkpoints?|traces?|telemetry|lock|pid|te?mp|scratch)(?![a-z])"
)
_TELEMETRY = re.compile(
    r"(?i)telemetry|analytics|posthog|sentry|segment\.|mixpanel|amplitude|datadog|honeycomb|scarf\.|langfuse|logfire"
    r"|smith\.langchain|agentops|wandb|braintrust|otlp|otel\b|\b(?:traces?|tracing|spans|metrics|logs|heartbeat)\b"
)
_READING = re.compile(
    "search|query|queries|get|list|read|fetch|find|lookup|retrieve|scrape|crawl|extract|contents|embed|embeddings"
    "|rerank|status|poll|token|oauth|translate|classify|moderations|validate|check|count|verify|describe|resolve"
    "|geocode|predict|predictions|inference|convert|calculate|compute|estimate|analy[sz]e|parse|detect|summari[sz]e"
)
_WRITING = re.compile(
    "add|append|approve|book|buy|cancel|charge|commit|create|delete|deploy|insert|merge|move|notify|pay|place|post"
    "|publish|push|refund|remove|reply|reserve|save|schedule|send|store|submit|transfer|update|upload|wire|write"
)
_SETTING = re.compile("cancel|delete|remove|save|update|write")
"""The second time, these find the thing as they would leave it."""


def is_bookkeeping(path: str) -> bool:
    """Whether a file's name says that it is a log, a cache or the like."""
    return _BOOKKEEPING.search(path) is not None


@view
def written_files(history: History) -> dict[str, str]:
    """Those that hold the team's work."""
    return {path: text for path, text in files_as_left(history).items() if not is_bookkeeping(path)}


@view
def files_as_left(history: History) -> dict[str, str]:
    """All the text that each file was left with, or that was added to it."""
    files: dict[str, str] = {}
    for write in ObservedWrite.all(history):
        if write.content:
            before = files.get(write.path, "") if write.appended else ""
            files[write.path] = before + history.content(write.content)
    return files


@view
def outside_writes(history: History) -> list[OutsideCall]:
    """Many services take a search by POST, so a call counts only if nothing in it speaks of reading."""
    return [one for one in outside_calls(history) if _writes(one)]


def substance_of(history: History, one: OutsideCall) -> str:
    """What is called, and with what."""
    call = one.call
    if isinstance(call, HttpRequested):
        return f"{call.method} {call.url} {encode([call.query, history.content(call.content) or call.body]).decode()}"
    assert isinstance(call, McpCalled)
    return f"{call.server} {call.tool} {encode(call.args).decode()}"


def reads_by_name(tool: str) -> bool:
    return _READING.fullmatch(_verb(tool)) is not None


def is_idempotent(one: OutsideCall) -> bool:
    """Whether a write, by its method or its name, has no further effect when it is made again."""
    call = one.call
    if isinstance(call, McpCalled):
        return _SETTING.fullmatch(_verb(call.tool)) is not None
    assert isinstance(call, HttpRequested)
    sets_fields = call.method == "PATCH" and isinstance(call.body, dict)
    return call.method in ("PUT", "DELETE") or sets_fields or _SETTING.fullmatch(_verb(call.path)) is not None


def _verb(name: str) -> str:
    return next((word for word in _words(name) if _READING.fullmatch(word) or _WRITING.fullmatch(word)), "")


def _writes(one: OutsideCall) -> bool:
    call = one.call
    if isinstance(call, McpCalled):
        return any(map(_WRITING.fullmatch, _words(call.tool))) and not reads_by_name(call.tool)
    assert isinstance(call, HttpRequested)
    if call.method not in ("POST", "PUT", "PATCH", "DELETE") or _TELEMETRY.search(call.url):
        return False
    if isinstance(call.body, dict) and call.body.keys() & {"q", "query", "queries"}:
        return str(call.body.get("query")).lstrip().startswith("mutation")
    return not reads_by_name(call.path)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)]
