"""What `init` tells of a draft."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from scrimmage.history.outside import outside_calls
from scrimmage.models.improvised.prose import INVENTED
from scrimmage.search.draft.cases import stuck_at
from scrimmage.search.draft.drafting import Draft
from scrimmage.search.draft.probes import Probe
from scrimmage.search.draft.results import checks_a_reply, expected_phrases
from scrimmage.search.draft.survey import Survey
from scrimmage.search.draft.wiring import pairs_in
from scrimmage.search.draft.wording import MESSAGE
from scrimmage.search.draft.writing import Case
from scrimmage.search.endings import ending_in_words, exchange_in_words, last_words
from scrimmage.spec import dump
from scrimmage.text.json_text import as_json
from scrimmage.text.terminal import one_line
from scrimmage.text.words import counted, listing

_WHOLE = 100
_SHOWN = 400


def account(draft: Draft, file: Path) -> Iterator[str]:
    survey = draft.survey
    names = list(survey.names.values())
    yield f"saw {counted(len(names), 'agent')}{': ' if names else ''}{listing(names, _WHOLE)}"
    yield from (f"  {source} → {', '.join(targets)}" for source, targets in _reached(draft.cases).items())
    yield from _sightings(draft)
    yield from _not_followed(survey)
    yield from survey.notes
    for case in draft.cases:
        yield from _troubles(case, survey)
    if lost := _unheard(draft.cases):
        yield f"the answers of {listing(lost)} were seen in no prompt and no result: is that meant?"
    yield from _removed(draft.cases)
    yield from _verdict(draft, shlex.quote(str(file)))


def _reached(cases: list[Case]) -> dict[str, dict[str, None]]:
    found: dict[str, dict[str, None]] = {}
    for source, target in (pair for case in cases for pair in pairs_in(case.after.rules)):
        found.setdefault(source, {})[str(target)] = None
    return found


def _sightings(draft: Draft) -> Iterator[str]:
    survey = draft.survey
    scenario = draft.cases[0].after
    calls = [one.event for route in survey.routes for one in outside_calls(route.probe.trial.history)]
    if hosts := list(dict.fromkeys(filter(None, (call.get("host") for call in calls)))):
        yield f"saw calls to {listing(hosts)}, and stood in for them"
    seen = (one.event.get("host") for history in survey.histories for one in outside_calls(history))
    if others := [host for host in dict.fromkeys(seen) if host and host not in hosts]:
        yield f"saw calls to {listing(others)} that the draft leaves out; they may need a real answer under `outside`"
    if scenario.mcp:
        yield f"saw {counted(len(scenario.mcp), 'MCP server')}: {listing(list(scenario.mcp))}"
    yield from (f"saw events in {source.file}" for source in scenario.events if source.file)


def _not_followed(survey: Survey) -> Iterator[str]:
    moves = [made for route in survey.routes for made in route.probe.moves]
    if withheld := list(dict.fromkeys(tool for made in moves for tool in made.said.withheld)):
        yield f"with no sandbox, it did not call {listing(withheld)}; name those that are safe with --allow-tool"
    kept = {made.agent_move for made in moves}
    last_before_a_failure = [made for probe in survey.probes if not probe.gets_through for made in probe.unusual[-1:]]
    if all(route.probe.gets_through for route in survey.routes):
        broken = {made.agent_move: made for made in last_before_a_failure if made.passes_work or made.callee}
        for made in (made for key, made in broken.items() if key not in kept):
            name = survey.names.get(made.member, made.turn.agent)
            yield f"the program fails after {name} {made.said.move}, so the draft leaves that out; hunt shows why"
    tried = [made for probe in survey.probes if probe.gets_through for made in probe.moves if made.target]
    silent = [made.target for made in tried if not any(other.target == made.target and other.callee for other in tried)]
    if silent:
        yield f"{listing(list(dict.fromkeys(silent)), _WHOLE)} got work but asked no model, so the draft lacks them"
    open_moves = " ".join(move for made in moves for move in (made.said.move, *made.said.moves))
    for member, name in survey.names.items():
        tools = dict.fromkeys(tool for made in moves if made.member is member for tool in made.said.handoffs)
        if blind := [tool for tool in tools if tool not in open_moves and tool not in withheld]:
            yield f"{name} has {listing(blind)}, but its prompt names nobody to hand work to; add a call to the script"


def _troubles(case: Case, survey: Survey) -> Iterator[str]:
    probe = case.route.probe
    where = f"in the case {case.name}, " if case.name else ""
    if probe.limit:
        sign = probe.limit.sign.replace("{agent}", survey.name_of(probe.limit.turn))
        yield f"{where}{sign}"
        if probe.gets_through:
            yield "  If it is not meant to end so, write the reply that ends it into the script."
    elif not probe.gets_through:
        yield f"{where}the made-up replies did not carry the program to its end: it {ending_in_words(probe.trial)}"
    if not probe.gets_through:
        yield from _where_it_is_stuck(probe, survey)


def _where_it_is_stuck(probe: Probe, survey: Survey) -> Iterator[str]:
    stuck = stuck_at(probe)
    if stuck:
        lines = exchange_in_words(probe.trial.history, stuck.asked_at, survey.name_of(stuck))
        yield from (INVENTED.sub("(any text)", line) for line in lines)
        for turn in [turn for turn in probe.turns if turn.follows is stuck][:1]:
            yield f"  the program answered: {one_line(turn.prompt.messages[-1].text, _SHOWN)}"
    yield from last_words(probe.trial)
    if "EOFError" in probe.trial.history.output(stream="stderr"):
        yield "  It wants more input: give each line in --stdin."
    elif stuck:
        yield "  So later agents may be missing. Write a better reply into the script, and run this command again."
    else:
        yield "  It asked no model. Here it has no network, no input but --stdin, and few variables but those of --env."
    yield f"  to see the run: scrimmage show {shlex.quote(probe.trial.result.dir)}"


def _unheard(cases: list[Case]) -> list[str]:
    """The agents that answer in made-up text, of which nothing is checked. The last one's may just not be shown."""
    whole = [case for case in cases if case.route.probe.gets_through and case.after.names_rule("sequence")]
    heard = {agent for case in whole for _, agent in MESSAGE.findall(" ".join(expected_phrases(case.after)))}
    heard.update(_reached(whole))
    speakers: dict[str, None] = {}
    for case in whole:
        texts = [entry for entries in case.after.script.values() for entry in entries if isinstance(entry, str)]
        found = sorted(MESSAGE.findall(" ".join(texts)), key=lambda message: int(message[0]))
        speakers |= {agent: None for _, agent in found[:-1]}
    return [agent for agent in speakers if agent not in heard]


def _removed(cases: list[Case]) -> Iterator[str]:
    for case in cases:
        before = case.before or case.after
        gone = [dump(rule) for rule in before.rules if rule not in case.after.rules]
        gone += [{"expected": text} for text in expected_phrases(before) if text not in expected_phrases(case.after)]
        for check in gone:
            spelt = as_json(check).replace('"', "")
            yield f"removed, since it no longer fits the script: {one_line(spelt, _SHOWN)}"


def _verdict(draft: Draft, file: str) -> Iterator[str]:
    if draft.earlier:
        yield f"the file as it was is now {draft.earlier}"
    wrote = f"wrote {file}"
    if len(draft.cases) > 1:
        wrote += f", with {counted(len(draft.cases), 'case')}, since no one run meets the whole team"
    failed = [report for report in draft.reports if report.failed]
    if failed and not all(case.route.probe.gets_through for case in draft.cases):
        yield f"{wrote}. It fails, and will until the program gets to its end"
        yield f"next: edit {file}, and then: scrimmage init {file}"
        return
    if failed:
        yield f"{wrote}. It fails:"
        by_check = {failure.check: failure for report in failed for failure in reversed(report.failures)}
        for check, failure in by_check.items():
            yield f"  {check}: {one_line(failure.message.splitlines()[0], _SHOWN)}"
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
