"""An agent's report of something that it needed and lacked. docs/reference/proposals.md describes the fields."""

from typing import Any

from scrimmage.history.payload import Payload


class FlagRaised(Payload, frozen=True):
    TYPE = "flag.raised"

    flag_id: str
    flag_type: str
    timestamp: str
    source_daemon: str
    severity: str
    blocking: bool
    automatic: bool
    details: dict[str, Any]
    context: dict[str, Any]
    suggested_documentation: dict[str, Any] | None = None
