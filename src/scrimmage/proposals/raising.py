"""Writes flags into a history."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from scrimmage.history import Event, Log
from scrimmage.history.payloads.flags import FlagRaised
from scrimmage.history.payloads.models import ToolCalled
from scrimmage.history.payloads.team import ActionRefused
from scrimmage.proposals import flags
from scrimmage.proposals.flags import KINDS, SEVERITIES, Flag, name_of
from scrimmage.proposals.validation import wrong_with_call
from scrimmage.text.times import format_iso

TOOL = "flag_change_needed"
DESCRIPTION = "Report a tool, action or capability that you needed and lacked. A person reviews it later; carry on."
PARAMETERS = {
    "type": "object",
    "properties": {
        "flag_type": {"type": "string", "enum": list(KINDS)},
        "details": {
            "type": "object",
            "description": " ".join(
                f"For {type}: {', '.join(kind.required)}; optionally {', '.join(kind.optional)}."
                for type, kind in KINDS.items()
            ),
        },
        "severity": {"type": "string", "enum": list(SEVERITIES), "description": "critical if it blocks the work"},
        "rationale": {"type": "string"},
        "context": {
            "type": "object",
            "description": "Any of turn_id, user_id, conversation_id, action_attempted, error_message.",
        },
        "suggested_documentation": {"type": "object", "description": "file_path, and a list of sections."},
    },
    "required": ["flag_type", "details", "severity", "rationale"],
}


class Flagger:
    """Gives out the flag ids of one run."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._count = 0
        self._latest = flags.now()
        self._turn = f"turn_{self._latest:%Y%m%d_%H%M%S_%f}"  # A run is one turn, unless its team names others.

    def call(self, agent: str, arguments: Mapping[str, Any], source: str = "board") -> Flag:
        """The new flag, or `{"error": ...}`. Either way the history has it."""
        if mistakes := wrong_with_call(arguments):
            reason = f"the flag was not raised: {mistakes}"
            self._log.write(ActionRefused(TOOL, reason), source=source, agent=agent)
            return {"error": reason}
        return self._add(agent, arguments, source)

    def missing_tool(self, called: Event) -> None:
        """Flags a `tool.called` whose request did not offer the tool."""
        agent = called.agent or "main"
        call = ToolCalled.of(called)
        tool = call.tool
        arguments = {
            "flag_type": "new_tool",
            "details": {
                "tool_name": tool,
                "tool_purpose": "Not stated: a model called this tool without being offered it.",
                "use_case": f"{agent} called it in the course of its work.",
                "suggested_inputs": list(call.args) if isinstance(call.args, dict) else [],
            },
            "severity": "warning",
            "rationale": f"{agent} called {tool}, which it was not offered.",
            "context": {"action_attempted": f"call {tool}", "event": called.seq},
        }
        if not wrong_with_call(arguments):  # A call with no name asks for nothing.
            self._add(agent, arguments, called.source, automatic=True)

    def _stamp(self) -> tuple[datetime, int]:
        """The next flag's time and number."""
        self._count += 1
        self._latest = max(flags.now(), self._latest + timedelta(microseconds=1))
        return self._latest, self._count

    def _add(self, agent: str, arguments: Mapping[str, Any], source: str, automatic: bool = False) -> Flag:
        time, number = self._stamp()
        context = {key: value for key, value in (arguments.get("context") or {}).items() if value is not None}
        if not context.get("turn_id", "").strip():
            context["turn_id"] = self._turn
        context["rationale"] = arguments["rationale"]
        if arguments["flag_type"] == "new_tool":
            context.setdefault("error_message", f"tool not found: {name_of(dict(arguments))}")
        flag = FlagRaised(
            flag_id=f"flag_{time:%Y%m%d}_{number:03}",
            flag_type=arguments["flag_type"],
            timestamp=format_iso(time),
            source_daemon=agent,
            severity=arguments["severity"],
            blocking=arguments["severity"] == "critical",
            automatic=automatic,
            details=arguments["details"],
            context=context,
            suggested_documentation=arguments.get("suggested_documentation") or None,
        )
        self._log.write(flag, source=source, agent=agent)
        return flag.to_data()
