"""`scrimmage proposals`."""

import getpass
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from scrimmage.cli import PASSED
from scrimmage.errors import UsageError
from scrimmage.proposals.assembly import Proposal
from scrimmage.proposals.flags import KINDS, SEVERITIES, STATUSES
from scrimmage.proposals.query import Query, runs_in, search
from scrimmage.proposals.register import DEFAULT_PATH, Proposals
from scrimmage.proposals.text import alerts, flag_table, markdown, table
from scrimmage.proposals.watching import analyses
from scrimmage.text.encoding import encode
from scrimmage.text.terminal import printable
from scrimmage.text.words import counted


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
    print(flag_table(found) if found else "No flags.")


def _analyze(options: Namespace) -> None:
    store = Proposals(options.db)
    link = not options.no_link
    for outcome in analyses(store.path, options.dirs, _query(options), link, options.watch, _warn):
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


def _list(options: Namespace) -> None:
    proposals = Proposals(options.db).list(options.status)
    if options.json:
        _print_json(proposals=proposals)
    elif proposals:
        _print_proposals(proposals)
    else:
        wanted = f"{options.status} proposals" if options.status else "proposals"
        print(printable(f"{options.db} has no {wanted}."))


def _show(options: Namespace) -> None:
    proposal = Proposals(options.db).get(options.id)
    if options.json:
        _print_json(**proposal)
    else:
        print(markdown(proposal, options.viewer))


def _move(options: Namespace) -> None:
    extra = {"pr": options.pr} if options.action == "implement" else {}
    move = getattr(Proposals(options.db), options.action)
    by = _login() if options.by is None else options.by
    proposal = move(options.id, by=by, notes=options.notes, **extra)
    if options.json:
        _print_json(**proposal)
        return
    sentence = f"{proposal['proposal_id']} is {proposal['status']}."
    if linked := proposal["related_proposals"] + proposal["conflicts_with"]:
        sentence += f" Noted on {', '.join(linked)}."
    print(sentence, *alerts(proposal), sep="\n")


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise UsageError("you have no login name here; say who decides with --by") from None


def _query(options: Namespace) -> Query:
    return Query(options.type, options.severity, options.turn, since=options.since, until=options.until)


def _print_proposals(proposals: list[Proposal]) -> None:
    if proposals:
        print(table(proposals))
    distinct = dict.fromkeys(alert for proposal in proposals for alert in alerts(proposal))
    if distinct:
        print("", *distinct, sep="\n")
    sys.stdout.flush()


def _print_json(**fields: Any) -> None:
    print(encode({"format": 1, **fields}).decode(), flush=True)


def _warn(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
