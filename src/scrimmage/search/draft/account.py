"""What `init` tells of a draft."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from scrimmage.history.outside import outside_calls
from scrimmage.models.improvised.prose import INVENTED
from scrimmage.search.draft.drafting import Draft
from scrimmage.search.draft.rehearsal import stuck_at
from scrimmage.search.draft.results import checks_a_reply, expected_phrases
from scrimmage.search.draft.survey import Survey
from scrimmage.search.draft.trips import Trip
from scrimmage.search.draft.wiring import pairs_in
from scrimmage.search.draft.wording import MESSAGE
from scrimmage.search.draft.writing import Case
from scrimmage.search.endings import ending_in_words, exchange_in_words, last_words
from scrimmage.spec import dump
from scrimmage.text.json_text import as_json
from scrimmage.text.terminal import one_line
from scrimmage.text.words import counted, listing

_WHOLE = 100
_QUOTE = '"'
_SHOWN = 400


def account(draft: Draft, file: Path) -> Iterator[str]:
    survey = draft.survey
    names = list(survey.names.values())
    yield f"saw {counted(len(names), 'agent')}{': ' if names else ''}{listing(names, _WHOLE)}"
    yield from (f"  {source} → {', '.join(targets)}" for source, targets in _reached(draft.cases).items())
    yield from _sightings(draft)
    yield from survey.notes
    for case in draft.cases:
        yield from _troubles(case, survey)
    if lost := _unheard(draft.cases):
        yield f"the answers of {listing(lost)} were seen in no prompt and no result: is that meant?"
    yield from _replaced(draft.cases)
    yield from _verdict(draft, shlex.quote(str(file)))


def _reached(cases: list[Case]) -> dict[str, dict[str, None]]:
    found: dict[str, dict[str, None]] = {}
    for source, target in (pair for case in cases for pair in pairs_in(case.after.rules)):
        found.setdefault(source, {})[str(target)] = None
    return found


def _sightings(draft: Draft) -> Iterator[str]:
    survey = draft.survey
    scenario = draft.cases[0].after
    calls = [one.event for route in survey.routes for one in outside_calls(route.trip.trial.history)]
    if hosts := list(dict.fromkeys(filter(None, (call.get("host") for call in calls)))):
        yield f"saw calls to {listing(hosts)}, and stood in for them"
    seen = (one.event.get("host") for history in survey.histories for one in outside_calls(history))
    if others := [host for host in dict.fromkeys(seen) if host and host not in hosts]:
        yield f"saw calls to {listing(others)} that the draft leaves out; they may need a real answer under `outside`"
    if scenario.mcp:
        yield f"saw {counted(len(scenario.mcp), 'MCP server')}: {listing(list(scenario.mcp))}"
    yield from (f"saw events in {source.file}" for source in scenario.events if source.file)
    legs = [leg for route in survey.routes for leg in route.trip.legs]
    if withheld := list(dict.fromkeys(tool for leg in legs for tool in leg.said.withheld)):
        yield f"with no sandbox, it did not call {listing(withheld)}; name those that are safe with --allow-tool"
    tried = [leg for leg in survey.legs if leg.target]
    silent = [leg.target for leg in tried if not any(other.target == leg.target and other.callee for other in tried)]
    if silent:
        yield f"{listing(list(dict.fromkeys(silent)), _WHOLE)} got work but asked no model, so the draft lacks them"
    open_moves = " ".join(move for leg in legs for move in (leg.said.move, *leg.said.moves))
    for member, name in survey.names.items():
        tools = dict.fromkeys(tool for leg in legs if leg.member is member for tool in leg.said.handoffs)
        if blind := [tool for tool in tools if tool not in open_moves and tool not in withheld]:
            yield f"{name} has {listing(blind)}, but its prompt names nobody to hand work to; add a call to the script"


def _troubles(case: Case, survey: Survey) -> Iterator[str]:
    trip = case.route.trip
    where = f"in the case {case.name}, " if case.name else ""
    if trip.limit:
        sign = trip.limit.sign.replace("{agent}", survey.name_of(trip.limit.turn))
        yield f"{where}{sign}"
        if trip.gets_through:
            yield "  If it is not meant to end so, write the reply that ends it into the script."
    elif not trip.gets_through:
        yield f"{where}the made-up replies did not carry the program to its end: it {ending_in_words(trip.trial)}"
    if not trip.gets_through:
        yield from _where_it_is_stuck(trip, survey)


def _where_it_is_stuck(trip: Trip, survey: Survey) -> Iterator[str]:
    stuck = stuck_at(trip)
    if stuck:
        lines = exchange_in_words(trip.trial.history, stuck.asked_at, survey.name_of(stuck))
        yield from (INVENTED.sub("(any text)", line) for line in lines)
        for turn in [turn for turn in trip.turns if turn.follows is stuck][:1]:
            yield f"  the program answered: {one_line(turn.prompt.messages[-1].text, _SHOWN)}"
    yield from last_words(trip.trial)
    if "EOFError" in trip.trial.history.output(stream="stderr"):
        yield "  It wants more input: give each line in --stdin."
    elif stuck:
        yield "  So later agents may be missing. Write a better reply into the script, and run this command again."
    else:
        yield "  It asked no model. Here it has no network, no input but --stdin, and few variables but those of --env."
    yield f"  to see the run: scrimmage show {shlex.quote(trip.trial.result.dir)}"


def _unheard(cases: list[Case]) -> list[str]:
    """The agents that answer in made-up text, of which nothing is checked. The last one's may just not be shown."""
    whole = [case for case in cases if case.route.trip.gets_through and case.after.names_rule("sequence")]
    heard = {agent for case in whole for _, agent in MESSAGE.findall(" ".join(expected_phrases(case.after)))}
    heard.update(_reached(whole))
    speakers: dict[str, None] = {}
    for case in whole:
        texts = [entry for entries in case.after.script.values() for entry in entries if isinstance(entry, str)]
        found = sorted(MESSAGE.findall(" ".join(texts)), key=lambda message: int(message[0]))
        speakers |= {agent: None for _, agent in found[:-1]}
    return [agent for agent in speakers if agent not in heard]


def _replaced(cases: list[Case]) -> Iterator[str]:
    for case in cases:
        before = case.before or case.after
        gone = [dump(rule) for rule in before.rules if rule not in case.after.rules]
        gone += [{"expected": text} for text in expected_phrases(before) if text not in expected_phrases(case.after)]
        yield from (
            f"removed, since it no longer fits the script: {one_line(as_json(check), 160).replace(_QUOTE, '')}"
            for check in gone
        )


def _verdict(draft: Draft, file: str) -> Iterator[str]:
    if draft.earlier:
        yield f"the file as it was is now {draft.earlier}"
    wrote = f"wrote {file}"
    if len(draft.cases) > 1:
        wrote += f", with {counted(len(draft.cases), 'case')}, since no one run meets the whole team"
    failed = [report for report in draft.reports if report.failed]
    if failed and not all(case.route.trip.gets_through for case in draft.cases):
        yield f"{wrote}. It fails, and will until the program gets to its end"
        yield f"next: edit {file}, and then: scrimmage init {file}"
        return
    if failed:
        yield f"{wrote}. It fails:"
        by_check = {failure.check: failure for report in failed for failure in reversed(report.failures)}
        yield from (
            f"  {check}: {one_line(failure.message.splitlines()[0], 200)}" for check, failure in by_check.items()
        )
        yield f"next: scrimmage run {file}"
        return
    checks = ["who ran"] if any(case.after.names_rule("sequence") for case in draft.cases) else []
    if _reached(draft.cases):
        checks.append("whose work reached whom")
    has_a_result = all(checks_a_reply(case.after) for case in draft.cases)
    checks.append("the result" if has_a_result else "how it ends")
    yield f"{wrote}. It passes, and checks {listing(checks)}"
    if not has_a_result:
        yield "  No reply was seen in its output or its files. Say under `expected` what its result should be."
    yield f"next: scrimmage run {file}, or look for bugs around it: scrimmage hunt {file}"
