"""Proposals as a table for the console, and as Markdown for an issue tracker."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from scrimmage.proposals.assembly import Proposal
from scrimmage.proposals.flags import KINDS, name_of, summary_of
from scrimmage.proposals.query import Found
from scrimmage.text.json_text import as_text
from scrimmage.text.table import aligned
from scrimmage.text.terminal import one_line, printable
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
        evidence = proposal["evidence"]
        worst = [severity for severity, count in evidence["severity_distribution"].items() if count][-1]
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
    if late := proposal["evidence"]["flags_since_closed"]:
        yield f"New evidence: {id} has {counted(late, 'flag')} since it was {proposal['status']}, and stays closed."


def markdown(proposal: Proposal, viewer: str) -> str:
    """`viewer` is where the page that `report --html` writes will be found."""
    kind = KINDS[proposal["proposal_type"]]
    evidence = proposal["evidence"]
    documentation = proposal["suggested_documentation"]
    severities = ", ".join(f"{count} {name}" for name, count in evidence["severity_distribution"].items() if count)
    details = {key: value for key, value in proposal["details"].items() if key not in (kind.name, kind.summary)}
    facts = {
        "Agents": evidence["source_daemons"],
        "Users": evidence["affected_users"],
        "Turns": evidence["affected_turns"],
    }
    decisions = [
        f"{label} by {_text(proposal[f'{key}_by'])} at {_time(proposal[f'{key}_at'])}."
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
        f"{counted(evidence['total_flags'], 'flag')} ({severities}) in {counted(evidence['total_runs'], 'run')}, "
        f"from {_time(evidence['first_flagged'])} to {_time(evidence['last_flagged'])}.",
        "\n".join(f"- **{label}:** {_some(names)}" for label, names in facts.items() if names),
        *_evidence(evidence["flags"], viewer),
        "## Documentation to write",
        _text(documentation["file_path"]),
        "\n".join(f"- [ ] {_text(section)}" for section in documentation["sections"]),
    ]
    if proposal["review_notes"]:
        blocks += [
            "## Review",
            *decisions,
            "\n".join(f"- {_text(n)}" for n in proposal["review_notes"].splitlines() if n),
        ]
    return "\n\n".join(filter(None, blocks))


def _evidence(pieces: list[dict[str, Any]], viewer: str) -> Iterator[str]:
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
    runs = os.path.relpath(os.path.commonpath([piece["dir"] for piece in shown]))
    command = shlex.join(["scrimmage", "report", runs, "--html", "report.html"])
    yield "The links open in the page that this writes:"
    yield f"    {printable(command)}".replace("\n", "\n    ")


def _some(names: list[str]) -> str:
    if len(names) <= 10:
        return _text(names)
    return f"{_text(names[:10])} and {len(names) - 10} more"


def _time(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"


def _text(value: Any) -> str:
    """One line in which nothing is markup, and which mentions nobody on a tracker."""
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    line = one_line(as_text(value))
    # An underscore inside a word is never emphasis, and names are full of them.
    markup = r"[\\`*\[\]<>|#~&$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )"
    return re.sub(markup, r"\\\g<0>", line).replace("@", "@\u2060")
