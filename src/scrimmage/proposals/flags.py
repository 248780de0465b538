"""What a change flag is, and what can be wrong with one."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

Flag = dict[str, Any]

SEVERITIES = ("info", "warning", "critical")


class Shape(NamedTuple):
    wanted: str
    fits: Callable[[Any], bool]


def _one_of(*names: str) -> Shape:
    return Shape(f"one of {', '.join(names)}", lambda value: value in names)


TEXT = Shape("text", lambda value: isinstance(value, str))
TEXTS = Shape("a list of text", lambda value: isinstance(value, list) and all(map(TEXT.fits, value)))
MAP = Shape("a map", lambda value: isinstance(value, dict))
POLICIES = Shape(
    "a map of true or false", lambda value: MAP.fits(value) and all(isinstance(v, bool) for v in value.values())
)
TIME = Shape("an ISO 8601 time", lambda value: parse_time(value) is not None)


class Kind(NamedTuple):
    """One flag type. `name`, `summary` and `reason` are the keys that its `details` must have."""

    label: str
    name: str
    summary: str
    reason: str
    optional: dict[str, Shape]

    @property
    def required(self) -> dict[str, Shape]:
        return {self.name: TEXT, self.summary: TEXT, self.reason: TEXT}


KINDS = {
    "new_action_type": Kind(
        "New action type", "action_type_name", "description", "reason", {"suggested_policies": POLICIES}
    ),
    "new_tool": Kind(
        "New tool", "tool_name", "tool_purpose", "use_case", {"suggested_inputs": TEXTS, "suggested_outputs": TEXTS}
    ),
    "tool_enhancement": Kind("Improve tool", "tool_name", "enhancement", "reason", {"current_limitation": TEXT}),
    "capability_gap": Kind(
        "Missing capability", "capability_name", "description", "use_case", {"affected_daemons": TEXTS}
    ),
}

_SHARED = {"flag_type": _one_of(*KINDS), "details": MAP, "severity": _one_of(*SEVERITIES)}
_ARGUMENTS = _SHARED | {"rationale": TEXT}
_OPTIONS = {"context": MAP, "suggested_documentation": MAP}
_STAMPED = _SHARED | {"flag_id": TEXT, "timestamp": TIME, "source_daemon": TEXT, "context": MAP}
_CONTEXT = dict.fromkeys(("turn_id", "user_id", "conversation_id", "action_attempted", "error_message"), TEXT)
_DOCUMENTATION = {"file_path": TEXT, "sections": TEXTS}
_SEPARATORS = re.compile(r"[\s_./:\-\u2010-\u2015]+")


def wrong_with_call(arguments: Mapping[str, Any]) -> str:
    """Every mistake in the arguments of `flag_change_needed`, in one line; empty if there is none."""
    unknown = [f'"{key}" is not an argument' for key in arguments if key not in _ARGUMENTS | _OPTIONS]
    return "; ".join([*_check(arguments, _ARGUMENTS, _OPTIONS), *_check_parts(arguments, {}), *unknown])


def wrong_with_flag(flag: Flag) -> str:
    """Every mistake in a stored flag, which a team's own log may have written."""
    return "; ".join([*_check(flag, _STAMPED, _OPTIONS), *_check_parts(flag, {"turn_id": TEXT, "rationale": TEXT})])


def name_of(flag: Flag) -> str:
    return " ".join(flag["details"][KINDS[flag["flag_type"]].name].split())


def summary_of(flag: Flag) -> str:
    return str(flag["details"][KINDS[flag["flag_type"]].summary])


def subject_of(flag: Flag) -> str:
    """What two flags about one thing share: `PDF analyzer`, `pdfAnalyzer` and `pdf_analyzer` have one subject."""
    name = unicodedata.normalize("NFKC", name_of(flag)).casefold()
    return _SEPARATORS.sub("", name) or name


def policies_of(flag: Flag) -> dict[str, bool]:
    return (flag["details"].get("suggested_policies") or {}) if flag["flag_type"] == "new_action_type" else {}


def now() -> datetime:
    return datetime.now(UTC)


def parse_time(text: Any) -> datetime | None:
    """A time with no zone is UTC."""
    try:
        time = datetime.fromisoformat(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        return None


def write_time(time: datetime) -> str:
    """A UTC time at a fixed width, so that text order is time order."""
    return time.isoformat(timespec="microseconds").replace("+00:00", "Z")


def _check_parts(flag: Mapping[str, Any], required_context: dict[str, Shape]) -> Iterator[str]:
    if kind := KINDS.get(str(flag.get("flag_type"))):
        yield from _check(flag.get("details"), kind.required, kind.optional, "details.")
    yield from _check(flag.get("context"), required_context, _CONTEXT, "context.")
    yield from _check(flag.get("suggested_documentation"), {}, _DOCUMENTATION, "suggested_documentation.")


def _check(given: Any, required: dict[str, Shape], optional: dict[str, Shape], prefix: str = "") -> Iterator[str]:
    if not isinstance(given, dict):  # Its holder has said so.
        return
    for key, shape in (optional | required).items():
        value = given.get(key)
        if key in required and (value is None or (isinstance(value, str) and not value.strip())):
            yield f"{prefix}{key} is missing"
        elif value is not None and not shape.fits(value):
            yield f"{prefix}{key} must be {shape.wanted}"
