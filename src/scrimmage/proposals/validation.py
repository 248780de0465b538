"""What can be wrong with a flag or a proposal, in words that a model can act on."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from scrimmage.proposals.flags import KINDS, MAP, POLICIES, SEVERITIES, STATUSES, TEXT, TEXTS, Flag, Schema
from scrimmage.text.times import parse_iso

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator


def _one_of(*names: str) -> Schema:
    return {"title": f"one of {', '.join(names)}", "enum": list(names)}


_TIME: Schema = {"title": "an ISO 8601 time", "type": "string", "format": "iso-8601"}
_SHARED = {"flag_type": _one_of(*KINDS), "details": MAP, "severity": _one_of(*SEVERITIES)}
_ARGUMENTS = _SHARED | {"rationale": TEXT}
_OPTIONS = {"context": MAP, "suggested_documentation": MAP}
_STAMPED = _SHARED | {"flag_id": TEXT, "timestamp": _TIME, "source_daemon": TEXT, "context": MAP}
_CONTEXT = dict.fromkeys(("turn_id", "user_id", "conversation_id", "action_attempted", "error_message"), TEXT)
_DOCUMENTATION = {"file_path": TEXT, "sections": TEXTS}

_COUNT: Schema = {"title": "a whole number that is not negative", "type": "integer", "minimum": 0, "maximum": 2**53}
_PROPOSAL: dict[str, Schema] = {
    "proposal_id": {"title": "like prop_20251104_001", "type": "string", "pattern": r"^prop_[0-9]{8}_[0-9]{3,}\Z"},
    "status": _one_of(*STATUSES),
    **dict.fromkeys(("title", "description", "rationale", "review_notes", "implementation_pr"), TEXT),
    **dict.fromkeys(("created_by", "reviewed_by", "implemented_by"), TEXT),
    **dict.fromkeys(("created_at", "reviewed_at", "implemented_at"), _TIME),
    **dict.fromkeys(("related_proposals", "conflicts_with"), TEXTS),
    **dict.fromkeys(("evidence", "suggested_documentation"), MAP),
}
_EVIDENCE: dict[str, Schema] = {
    "severity_distribution": {"title": "a map of counts", "type": "object", "additionalProperties": _COUNT},
    "flags": {"title": "a list of maps", "type": "array", "items": MAP},
    **dict.fromkeys(("total_flags", "total_runs", "flags_since_closed"), _COUNT),
    **dict.fromkeys(("affected_users", "affected_conversations", "affected_turns", "source_daemons"), TEXTS),
    **dict.fromkeys(("first_flagged", "last_flagged"), _TIME),
}
_PIECE = {"flag": MAP, "run": TEXT, "dir": TEXT, "event": _COUNT, "time": _TIME}


def wrong_with_call(arguments: Mapping[str, Any]) -> str:
    """Every mistake in the arguments of `flag_change_needed`, in one line; empty if there is none."""
    unknown = [f'"{key}" is not an argument' for key in arguments if key not in _ARGUMENTS | _OPTIONS]
    return "; ".join([*_check(arguments, _ARGUMENTS, _OPTIONS), *_check_parts(arguments, {}), *unknown])


def wrong_with_flag(flag: Flag) -> str:
    """Every mistake in a stored flag, which a team's own log may have written."""
    return "; ".join([*_check(flag, _STAMPED, _OPTIONS), *_check_parts(flag, {"turn_id": TEXT, "rationale": TEXT})])


def wrong_with_proposal(proposal: dict[str, Any]) -> str:
    """Every mistake in a proposal that is to be stored."""
    required = {"proposal_type": _SHARED["flag_type"], "details": MAP}
    if proposal.get("status") in STATUSES[1:]:  # Only a person decides.
        required["reviewed_by"] = TEXT
    mistakes = list(_check(proposal, required, _PROPOSAL))
    if kind := KINDS.get(str(proposal.get("proposal_type"))):
        mistakes += _check(proposal.get("details"), {kind.name: TEXT}, kind.required | kind.optional, "details.")
    mistakes += _check(proposal.get("suggested_documentation"), {}, _DOCUMENTATION, "suggested_documentation.")
    mistakes += _check(proposal.get("evidence"), {}, _EVIDENCE, "evidence.")
    return "; ".join(mistakes or _check_pieces(proposal.get("evidence", {}).get("flags") or []))


def _check_pieces(pieces: list[dict[str, Any]]) -> Iterator[str]:
    for place, piece in enumerate(pieces):
        where = f"evidence.flags[{place}]"
        if mistakes := "; ".join(_check(piece, _PIECE, {})) or wrong_with_flag(piece["flag"]):
            yield f"{where}: {mistakes}"


def _check_parts(flag: Mapping[str, Any], required_context: dict[str, Schema]) -> Iterator[str]:
    if kind := KINDS.get(str(flag.get("flag_type"))):
        yield from _check(flag.get("details"), kind.required, kind.optional, "details.")
    yield from _check(flag.get("context"), required_context, _CONTEXT, "context.")
    yield from _check(flag.get("suggested_documentation"), {}, _DOCUMENTATION, "suggested_documentation.")


def _check(given: Any, required: dict[str, Schema], optional: dict[str, Schema], prefix: str = "") -> Iterator[str]:
    """Models write null or blank text for what they leave out, so those count as missing."""
    if not isinstance(given, dict):  # Its holder has said so.
        return
    for key, schema in (optional | required).items():
        value = given.get(key)
        is_blank = isinstance(value, str) and not value.strip()
        if key in required and (value is None or is_blank):
            yield f"{prefix}{key} is missing"
        elif value is not None and not _validators()[schema["title"]].is_valid(value):
            yield f"{prefix}{key} must be {schema['title']}"


@cache
def _validators() -> dict[str, "Draft202012Validator"]:
    """By their schemas' titles. They are built once, since an analysis may check a hundred thousand flags."""
    from jsonschema import Draft202012Validator, FormatChecker  # Slow to import, and most runs raise no flag.

    formats = FormatChecker(formats=())
    formats.checks("iso-8601")(_is_time)
    schemas = [*_STAMPED.values(), *_PROPOSAL.values(), *_EVIDENCE.values(), POLICIES]
    return {schema["title"]: Draft202012Validator(schema, format_checker=formats) for schema in schemas}


def _is_time(value: object) -> bool:
    with suppress(ValueError):
        parse_iso(str(value))
        return True
    return False
