"""What a hunt found and covered, for the summary. It claims no more than was tried."""

import fnmatch
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrimmage.history import Result
from scrimmage.history.result import Severity
from scrimmage.models.improvised.source import NO_SANDBOX
from scrimmage.report.findings import FindingReport
from scrimmage.search.failures.investigation import Finding
from scrimmage.search.hunt.hunt import Hunt
from scrimmage.search.hunt.investigation import HuntInvestigation
from scrimmage.text.words import counted, listing

_ENDINGS = {
    "ended_well": "ended well",
    "exited_with_error": "exited with an error",
    "kept_asking": "kept asking",
    "timed_out": "timed out",
    "asked_no_model": "asked no model",
    "stopped": "had to be stopped",
}
_ANSWERS = {"recorded": "recorded answers", "plausible": "plausible answers", "failure": "clean failures"}
_UNDER_FAULTS = {
    "recovered": "It went on after",
    "failed_loudly": "It failed loudly after",
    "wrong_result": "It exited 0 and broke a check after",
    "hung": "It did not end after",
}
"""The worst is last."""
_NAMED = 12


def finding_report(
    hunt: Hunt, investigation: HuntInvestigation, finding: Finding, regression: Path, accepted: bool
) -> FindingReport:
    failure = finding.failure
    severity, doubt = _weighed(hunt, investigation, finding)
    *events, ending = finding.story
    return FindingReport(
        id=investigation.suspect.id,
        check=failure.check,
        severity=severity,
        agent=failure.agent or None,
        message=failure.message,
        story=[*events, *ending.splitlines()],
        story_events=finding.story_events,
        regression=str(regression),
        accepted=accepted,
        doubt=doubt,
        test_id=hunt.trials.pattern.scenario.id,
        runs=len(hunt.seen_in[investigation.suspect.id]),
        first_failure=min(hunt.seen_in[investigation.suspect.id]),
        dir=finding.result.dir,
    )


def _weighed(hunt: Hunt, investigation: HuntInvestigation, finding: Finding) -> tuple[Severity, str | None]:
    """What is in doubt is no bug."""
    severity = investigation.suspect.severity
    if finding.failure.check == "no_hang":  # Its regression test has waited for longer.
        severity = finding.failure.severity or severity
    if not investigation.was_confirmed:
        if investigation.cold is None:
            return severity, "the hunt was interrupted before this was shrunk and confirmed"
        return "notice", "it did not happen again from a cold start, so it depends on something else as well"
    if hunt.good is None and investigation.suspect.symptom.check == "no_crash":
        return "notice", "no run ended well, so the model may not have understood what the team wants"
    if severity == "bug" and investigation.suspect.id in hunt.doubted:
        return "notice", "in another run, the same crash came of a reply or an outside answer that was made up"
    if not investigation.is_scripted:
        return severity, "the regression test's script does not bring it about; `scrimmage replay` on the run does"
    if not finding.minimal:
        return severity, "shrinking ran out of runs or time, so the story may have bystanders"
    return severity, None


def cautions(hunt: Hunt, plain: Result) -> Iterator[str]:
    """`plain` is a run with no fault. Its word on the tools that were withheld is left to the coverage."""
    yield from (text for text in plain.warnings if not text.startswith(NO_SANDBOX))
    for pattern in hunt.trials.pattern.scenario.models.allow_tools:
        if not fnmatch.filter(hunt.coverage.tools, pattern):
            yield f"{pattern} is allowed, but no request offered such a tool"


def coverage(hunt: Hunt) -> dict[str, Any]:
    planner = hunt.planner
    reached = hunt.coverage.as_json()
    return reached | {
        "agents_never_met": [name for name in hunt.trials.pattern.scenario.members if name not in reached["agents"]],
        "runs": hunt.loop.searched,
        "exhausted": planner.exhausted and hunt.good is not None,
        "replies": {"tried": planner.moves.tried, "of": planner.moves.tried + len(planner.moves)},
        "faults": {"tried": planner.faults.tried, "of": planner.faults.tried + len(planner.faults)},
        "dummy_variables": hunt.dummies.given,
    }


def covered(hunt: Hunt, told: dict[str, Any]) -> list[str]:
    """`told` is the coverage."""
    return [*_reached(told), *_tried(hunt, told), *_under_faults(told["fault_table"])]


def _reached(told: dict[str, Any]) -> Iterator[str]:
    endings = ", ".join(f"{runs} {_ENDINGS[ending]}" for ending, runs in told["outcomes"].items())
    yield f"{counted(told['runs'], 'run')}: {endings}."
    if told["agents"]:
        yield f"Met {counted(len(told['agents']), 'agent')}: {listing(told['agents'], _NAMED)}."
    if told["agents_never_met"]:
        yield f"Never met: {listing(told['agents_never_met'], _NAMED)}."
    for noun, uses in (("tool", told["tools"]), ("hand-off", told["handoffs"])):
        if offered := sum(map(len, uses.values())):
            missed = f" Never reached: {listing(uses['never_called'], _NAMED)}." if uses["never_called"] else ""
            yield f"Called {len(uses['called'])} of {counted(offered, noun)}.{missed}"
        if uses["withheld"]:
            yield f"Not called, since there is no sandbox (see --allow-tool): {listing(uses['withheld'], 50)}."
    for stand_in in told["stand_ins"]:
        yield f"Stood in for {stand_in['target']}, with {listing([_ANSWERS[how] for how in stand_in['answers']])}."
    if told["dummy_variables"]:
        yield f"Gave the team a dummy {listing(told['dummy_variables'])}."


def _tried(hunt: Hunt, told: dict[str, Any]) -> Iterator[str]:
    if hunt.good is None:
        return
    replies = "{tried} of {of}".format_map(told["replies"])
    faults = "{tried} of {of}".format_map(told["faults"])
    orders = f", and {counted(told['orders'], 'other order')}" if hunt.planner.campaigns else ""
    more = "More is untried; raise --runs."
    if hunt.ran_out_of_time:
        more = "The time ran out; raise --max-time."
    elif told["exhausted"]:
        more = "Nothing more is in sight."
    yield f"Tried {replies} kinds of reply, {faults} faults{orders}. {more}"
    if hunt.is_noisy:
        yield "The same replies in the same order gave another output, so order_independent could not tell."


def _under_faults(cells: list[dict[str, Any]]) -> Iterator[str]:
    """Each fault is told with the worst that came of it."""
    worst = {cell["fault"]: outcome for outcome in _UNDER_FAULTS for cell in cells if cell[outcome]}
    for outcome, words in _UNDER_FAULTS.items():
        if faults := sorted(fault for fault in worst if worst[fault] == outcome):
            yield f"{words}: {', '.join(faults)}."
