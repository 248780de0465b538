"""What a change flag is."""

import re
import unicodedata
from datetime import UTC, datetime
from typing import Any, NamedTuple

Flag = dict[str, Any]

SEVERITIES = ("info", "warning", "critical")
STATUSES = ("pending", "approved", "implemented", "rejected")
"""Of a proposal."""


Schema = dict[str, Any]
"""A JSON Schema. Its title is what an error says that the value must be."""

TEXT: Schema = {"title": "text", "type": "string"}
TEXTS: Schema = {"title": "a list of text", "type": "array", "items": TEXT}
MAP: Schema = {"title": "a map", "type": "object"}
POLICIES: Schema = {"title": "a map of true or false", "type": "object", "additionalProperties": {"type": "boolean"}}


class Kind(NamedTuple):
    """One flag type. `name`, `summary` and `reason` are the keys that its `details` must have."""

    label: str
    name: str
    summary: str
    reason: str
    optional: dict[str, Schema]

    @property
    def required(self) -> dict[str, Schema]:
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

_SEPARATORS = re.compile(r"[\s_./:\-\u2010-\u2015]+")


def name_of(flag: Flag) -> str:
    return " ".join(flag["details"][KINDS[flag["flag_type"]].name].split())


def summary_of(flag: Flag) -> str:
    return str(flag["details"][KINDS[flag["flag_type"]].summary])


def subject_of(flag: Flag) -> str:
    """What two flags about one thing share: `PDF analyzer`, `pdfAnalyzer` and `pdf_analyzer` have one subject."""
    name = unicodedata.normalize("NFKC", name_of(flag)).casefold()
    return _SEPARATORS.sub("", name) or name


def policies_of(flag: Flag) -> dict[str, bool]:
    if flag["flag_type"] != "new_action_type":
        return {}
    return flag["details"].get("suggested_policies") or {}


def now() -> datetime:
    return datetime.now(UTC)
