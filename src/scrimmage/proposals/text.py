"""Proposals as a table for the console, and as Markdown for an issue tracker."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from scrimmage.proposals.assembly import Proposal
from scrimmage.proposals.evidence import in_full
from scrimmage.proposals.flags import KINDS, SEVERITIES, name_of, summary_of
from scrimmage.proposals.query import Found
from scrimmage.text.json_text import as_text
from scrimmage.text.table import aligned
from scrimmage.text.terminal import one_line, printable
from scrimmage.text.times import parse_iso
from scrimmage.text.words import counted

MOST_EVIDENCE = 50
"""Rows in the Markdown. Trackers limit an issue's size."""


def flag_table(flags: Sequence[Found]) -> str:
    rows: list[Sequence[object]] = [("SEVERITY", "TURN", "AGENT", "TYPE", "NAME", "EVENT", "RUN")]
    for found in flags:
        flag = found.flag
        about = flag["source_daemon"], flag["flag_type"], name_of(flag)[:60]
        rows.append((flag["severity"], flag["context"]["turn_id"], *about, found.event, os.path.relpath(found.dir)))
    return _columns(rows)


def table(proposals: list[Proposal]) -> str:
    rows: list[Sequence[object]] = [("ID", "STATUS", "SEVERITY", "RUNS", "FLAGS", "PROPOSAL")]
    for proposal in proposals:
        evidence = in_full(proposal)
        met = [severity for severity in SEVERITIES if evidence["severity_distribution"][severity]]
        worst = met[-1] if met else "-"
        title = proposal["title"][:80]
        if related := proposal["related_proposals"]:
            title += f" (like {', '.join(related)})"
        counts = evidence["total_runs"], evidence["total_flags"]
        rows.append((proposal["proposal_id"], proposal["status"], worst, *counts, title))
    return _columns(rows)


def _columns(rows: Sequence[Sequence[object]]) -> str:
    return "\n".join(aligned([[one_line(str(cell)) for cell in row] for row in rows]))


def alerts(proposal: Proposal) -> Iterator[str]:
    """What a person should not miss."""
    id = proposal["proposal_id"]
    if proposal["conflict"]:
        *others, last = sorted([id, *proposal["conflicts_with"]])
        yield f"Conflict: {', '.join(others)} and {last} want different policies. Choose one."
    if late := in_full(proposal)["flags_since_closed"]:
        yield f"New evidence: {id} has {counted(late, 'flag')} since it was {proposal['status']}, and stays closed."


def markdown(proposal: Proposal, viewer: str) -> str:
    """`viewer` is where the page that `report --html` writes will be found."""
    kind = KINDS[proposal["proposal_type"]]
    evidence = in_full(proposal)
    documentation = proposal["suggested_documentation"]
    details = {key: value for key, value in proposal["details"].items() if key not in (kind.name, kind.summary)}
    facts = {
        "Agents": evidence["source_daemons"],
        "Users": evidence["affected_users"],
        "Turns": evidence["affected_turns"],
    }
    decisions = [
        _decision(label, proposal[f"{key}_by"], proposal.get(f"{key}_at"))
        for label, key in (("Reviewed", "reviewed"), ("Implemented", "implemented"))
        if f"{key}_by" in proposal
    ]
    blocks = [
        f"# {_text(proposal['title'])}",
        f"`{proposal['proposal_id']}` · **{proposal['status']}** · opened {_time(proposal['created_at'])}",
        *(f"> **{_text(alert)}**" for alert in alerts(proposal)),
        _text(proposal["description"]),
        "## Why",
        _text(proposal["rationale"]),
        "\n".join(
            f"- **{_text(key.replace('_', ' ').capitalize())}:** {_text(value)}" for key, value in details.items()
        ),
        "## Evidence",
        _totals(evidence),
        "\n".join(f"- **{label}:** {_some(names)}" for label, names in facts.items() if names),
        *_evidence(evidence["flags"], viewer),
        "## Documentation to write",
        _text(documentation.get("file_path") or ""),
        "\n".join(f"- [ ] {_text(section)}" for section in documentation.get("sections") or []),
    ]
    if proposal["review_notes"]:
        blocks += [
            "## Review",
            *decisions,
            "\n".join(f"- {_text(n)}" for n in proposal["review_notes"].splitlines() if n),
        ]
    return "\n\n".join(filter(None, blocks))


def _decision(label: str, by: str, time: str | None) -> str:
    when = f" at {_time(time)}" if time else ""
    return f"{label} by {_text(by)}{when}."


def _totals(evidence: dict[str, Any]) -> str:
    """A proposal that was stored as a whole may lack any of these."""
    text = counted(evidence["total_flags"], "flag")
    severities = [f"{count} {name}" for name, count in evidence["severity_distribution"].items() if count]
    if severities:
        text += f" ({_text(severities)})"
    if evidence["total_runs"]:
        text += f" in {counted(evidence['total_runs'], 'run')}"
    if "first_flagged" in evidence and "last_flagged" in evidence:
        text += f", from {_time(evidence['first_flagged'])} to {_time(evidence['last_flagged'])}"
    return f"{text}."


def _evidence(pieces: list[dict[str, Any]], viewer: str) -> Iterator[str]:
    if not pieces:
        return
    shown = pieces[-MOST_EVIDENCE:]
    rows = ["| When | Agent | Severity | Asked for | Why | Event |", "|---|---|---|---|---|---|"]
    for piece in shown:
        flag = piece["flag"]
        said = (flag["source_daemon"], flag["severity"], summary_of(flag)[:200], flag["context"]["rationale"][:200])
        address = f"{quote(viewer, safe='/:%?=&')}#run={piece['run']}&event={piece['event']}"
        rows.append(
            f"| {' | '.join([_time(piece['time']), *map(_text, said)])} | [{_text(flag['flag_id'])}]({address}) |"
        )
    yield "\n".join(rows)
    if len(pieces) > len(shown):
        yield f"These are the latest {len(shown)}; `--json` has them all."
    runs = os.path.relpath(os.path.commonpath([os.path.abspath(piece["dir"]) for piece in shown]))
    command = shlex.join(["scrimmage", "report", runs, "--html", "report.html"])
    yield "The links open in the page that this writes:"
    yield f"    {printable(command)}".replace("\n", "\n    ")


def _some(names: list[str]) -> str:
    if len(names) <= 10:
        return _text(names)
    return f"{_text(names[:10])} and {len(names) - 10} more"


def _time(time: str) -> str:
    return f"{parse_iso(time):%Y-%m-%d %H:%M} UTC"


def _text(value: Any) -> str:
    """One line in which nothing is markup, and which mentions nobody on a tracker."""
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    line = one_line(as_text(value))
    # An underscore inside a word is never emphasis, and names are full of them.
    markup = r"[\\`*\[\]<>|#~&$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )"
    return re.sub(markup, r"\\\g<0>", line).replace("@", "@\u2060")
