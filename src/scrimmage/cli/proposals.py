"""`scrimmage proposals`."""

import getpass
import os
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from scrimmage.cli import PASSED
from scrimmage.errors import UsageError
from scrimmage.history import RunFolder
from scrimmage.proposals.assembly import STATUSES, Proposal
from scrimmage.proposals.flags import KINDS, SEVERITIES, name_of
from scrimmage.proposals.query import Query, Skipped, runs_in, search
from scrimmage.proposals.register import DEFAULT_PATH, Proposals, analyze
from scrimmage.proposals.text import alerts, columns, markdown, table
from scrimmage.text.encoding import encode
from scrimmage.text.terminal import printable
from scrimmage.text.words import counted

WATCH_SECONDS = 1.0


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, act: Callable[[Namespace], None], summary: str) -> ArgumentParser:
        added = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(act=act)
        added.add_argument("--json", action="store_true", help="print one JSON object")
        if name != "flags":
            added.add_argument("--db", default=DEFAULT_PATH, metavar="FILE", help=f"default: {DEFAULT_PATH}")
        return added

    flags = action("flags", _flags, "print the flags in stored runs, critical ones first")
    analysis = action("analyze", _analyze, "turn the flags in stored runs into proposals")
    for reader in (flags, analysis):
        reader.add_argument("dirs", nargs="+", metavar="DIR", help="runs, or folders of them")
        reader.add_argument("--type", choices=KINDS, help="only flags of this type")
        reader.add_argument("--severity", choices=SEVERITIES, help="only flags of this severity")
        reader.add_argument("--turn", metavar="ID", help="only flags of this turn")
        reader.add_argument("--since", metavar="DATE", help="only flags from this day or time on")
        reader.add_argument("--until", metavar="DATE", help="only flags up to and including this day or time")
    analysis.add_argument("--watch", action="store_true", help="keep going as new flags arrive")
    analysis.add_argument("--no-link", action="store_true", help="do not link similar proposals, so load no model")
    listing = action("list", _list, "list the proposals, the most pressing first")
    listing.add_argument("--status", choices=STATUSES, help="only proposals with this status")
    show = action("show", _show, "print a proposal as Markdown")
    show.add_argument("id", metavar="ID")
    show.add_argument("--viewer", default="report.html", metavar="URL", help="the page that evidence links to")
    for name, needed in (("approve", "pending"), ("reject", "pending"), ("implement", "approved")):
        move = action(name, _move, f"{name} a proposal that is {needed}")
        move.add_argument("id", metavar="ID")
        move.add_argument("--by", metavar="NAME", help="who decides; default: your login name")
        move.add_argument("--notes", default="", required=name == "reject", metavar="TEXT", help="why")
        if name == "implement":
            move.add_argument("--pr", required=True, metavar="URL", help="the pull request")


def main(options: Namespace) -> int:
    options.act(options)
    return PASSED


def _flags(options: Namespace) -> None:
    found, skipped = search(runs_in(options.dirs), _query(options))
    for problem in skipped:
        _warn(str(problem))
    if options.json:
        _print_json(flags=[one._asdict() for one in found], skipped=[problem._asdict() for problem in skipped])
        return
    rows: list[tuple[object, ...]] = [("SEVERITY", "TURN", "AGENT", "TYPE", "NAME", "EVENT", "RUN")]
    for flag, _, folder, event, _ in found:
        about = flag["source_daemon"], flag["flag_type"], name_of(flag)[:60]
        rows.append((flag["severity"], flag["context"]["turn_id"], *about, event, os.path.relpath(folder)))
    print(columns(rows) if found else "No flags.")


def _analyze(options: Namespace) -> None:
    store, query, said = Proposals(options.db), _query(options), set()
    link = not options.no_link
    for number, runs in enumerate(_changes(options.dirs) if options.watch else [runs_in(options.dirs)]):
        outcome = analyze(store.path, runs, query, link)
        warnings = [str(Skipped(**problem)) for problem in outcome["skipped"]]
        if link and outcome["linking"] != "on":
            warnings.append(f"Linking of similar proposals is {outcome['linking']}")
            link = False  # A watch does not try the download again every second.
        for warning in warnings:
            if warning not in said:
                said.add(warning)
                _warn(warning)
        if number == 0 or outcome["new_flags"]:
            _print_outcome(outcome, store.list(), options.json)


def _print_outcome(outcome: dict[str, Any], proposals: list[Proposal], as_json: bool) -> None:
    if as_json:
        _print_json(**outcome, conflicts=[proposal["proposal_id"] for proposal in proposals if proposal["conflict"]])
        return
    changed = {*outcome["created"], *outcome["updated"]}
    print(
        f"{counted(outcome['flags'], 'flag')}, {outcome['new_flags']} new, {len(outcome['skipped'])} skipped: "
        f"{counted(len(outcome['created']), 'proposal')} opened, {len(outcome['updated'])} updated."
    )
    _print_proposals([proposal for proposal in proposals if proposal["proposal_id"] in changed or proposal["conflict"]])


def _changes(dirs: list[str]) -> Iterator[list[RunFolder]]:
    """Every run, and then for ever the runs whose history has changed."""
    seen: dict[object, tuple[int, int]] = {}
    runs, first = runs_in(dirs), True
    while True:
        changed = []
        for run in runs:
            with suppress(FileNotFoundError):
                stat = run.history.stat()
                if seen.get(run.path) != (state := (stat.st_size, stat.st_mtime_ns)):
                    seen[run.path] = state
                    changed.append(run)
        if changed or first:
            yield changed
        time.sleep(WATCH_SECONDS)
        runs, first = runs_in(filter(os.path.exists, dirs)), False


def _list(options: Namespace) -> None:
    proposals = Proposals(options.db).list(options.status)
    if options.json:
        _print_json(proposals=proposals)
    elif proposals:
        _print_proposals(proposals)
    else:
        print(printable(f"{options.db} has no {f'{options.status} ' if options.status else ''}proposals."))


def _show(options: Namespace) -> None:
    proposal = Proposals(options.db).get(options.id)
    if options.json:
        _print_json(**proposal)
    else:
        print(markdown(proposal, options.viewer))


def _move(options: Namespace) -> None:
    extra = {"pr": options.pr} if options.action == "implement" else {}
    move = getattr(Proposals(options.db), options.action)
    proposal = move(options.id, by=_login() if options.by is None else options.by, notes=options.notes, **extra)
    if options.json:
        _print_json(**proposal)
        return
    told = ", ".join(proposal["related_proposals"] + proposal["conflicts_with"])
    print(
        f"{proposal['proposal_id']} is {proposal['status']}.{told and f' Noted on {told}.'}",
        *alerts(proposal),
        sep="\n",
    )


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise UsageError("you have no login name here; say who decides with --by") from None


def _query(options: Namespace) -> Query:
    return Query(options.type, options.severity, options.turn, since=options.since, until=options.until)


def _print_proposals(proposals: list[Proposal]) -> None:
    distinct = dict.fromkeys(alert for proposal in proposals for alert in alerts(proposal))
    blocks = [table(proposals), "\n".join(distinct)]
    print("\n\n".join(filter(None, blocks)) + "\n" if proposals else "", end="", flush=True)


def _print_json(**fields: Any) -> None:
    print(encode({"format": 1, **fields}).decode(), flush=True)


def _warn(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
