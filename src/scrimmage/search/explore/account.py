"""What an exploration covered and found, for the summary. It claims no more than was tried."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scrimmage.exchange.channels import whose
from scrimmage.exchange.faults.fault import Fault
from scrimmage.search.explore.exploration import MOST_FINDINGS, Exploration
from scrimmage.search.failures.investigation import Finding
from scrimmage.search.scope import Scope
from scrimmage.text.words import counted, listing

_OF_THE_FIRST = ("first_failure", "story", "regression", "reproduced", "minimal")
"""The fields of a test's first finding that its account repeats."""


def account(exploration: Exploration, findings: dict[Path, Finding], scope: Scope, passed: bool) -> dict[str, Any]:
    """`findings` are by their regression tests."""
    campaign = exploration.campaign
    entries = [_entry(finding, file) for file, finding in findings.items()]
    covered = [entry["found"] for entry in entries]
    if passed or (entries and scope.keep_going):
        covered += _coverage(exploration, scope)
    told: dict[str, Any] = {
        "runs": exploration.loop.searched,
        "orders": campaign.orders,
        "exhausted": (passed or scope.keep_going) and campaign.exhausted,
        "faults": {"tried": campaign.faults_tried, "of": len(campaign.sweep.targets)},
        "stalls": {"tried": sum(campaign.stalls.values()), "of": len(campaign.stalls)},
        "covered": covered,
    }
    if scope.sweeps:
        told["fault_table"] = exploration.table.as_json()
        told["fault_runs"] = exploration.table.worst_runs()
    if entries:
        told |= {field: entries[0][field] for field in _OF_THE_FIRST} | {"findings": entries}
    return told


def cautions(exploration: Exploration, findings: Sequence[Finding], scope: Scope) -> Iterator[str]:
    """Warnings about the exploration as a whole, which no single run can give."""
    if exploration.loop.time_outs:
        hang_up, result = exploration.loop.time_outs[0]
        yield (
            f"{whose(hang_up.agent)} client timed out on a reply that was held for {hang_up.seconds:.2g} s, so "
            f"{counted(len(exploration.loop.time_outs), 'failed run')} had to be repeated with a lower --max-hold, "
            f"such as {result.dir}; to test time-outs, use --fault-kind hang"
        )
    yield from exploration.loop.savings.warnings
    if findings and exploration.error:
        yield f"the search stopped at {exploration.error.dir}: {exploration.error.failures[0].message}"
    for number, finding in enumerate(findings, 1):
        it = f"failure {number}" if len(findings) > 1 else "it"
        if finding.reproduced is None:
            yield "shrinking was interrupted, so the regression test has not been run"
        elif not finding.reproduced:
            yield f"{it} did not fail again with the same order and faults, so it depends on something else as well"
    if scope.deep and any(map(_blames_giving_up, findings)):
        yield "no team gets over every deep fault; to accept one that gives up and says so, add --may-fail-loudly"
    if not exploration.has_failed:
        yield from _untried(exploration, scope)


def _blames_giving_up(finding: Finding) -> bool:
    return bool(finding.scenario.faults and finding.failure.check == "exit_code" and finding.failure.actual)


def _untried(exploration: Exploration, scope: Scope) -> Iterator[str]:
    for fault in exploration.unfired.values():
        yield f"the fault {fault} fired in none of the {counted(exploration.loop.searched, 'run')}"
    if scope.shard != (1, 1):
        return
    swept = _swept(exploration)
    toolless = [kind for kind in scope.kinds if Fault.variants()[kind].needs_tools and kind not in swept]
    yield from (f"{kind} was not tried, since no request offered a tool" for kind in toolless)
    if scope.sweeps and not swept and not toolless:
        yield "no fault was tried, since the team made no call that these faults can act on"


def _swept(exploration: Exploration) -> dict[str, None]:
    return dict.fromkeys(plan[-1].do for plan in exploration.campaign.sweep.targets)


def _entry(finding: Finding, regression: Path) -> dict[str, Any]:
    found = f"The failure in {finding.stored} is still there." if finding.stored else f"Run {finding.run} failed."
    found += _shrinking(finding)
    if finding.others:
        found += f" {counted(len(finding.others), 'more run')} failed in the same way"
        faults = list(dict.fromkeys(filter(None, finding.others)))
        found += f", under {listing(faults)}." if faults and finding.scenario.faults else "."
    return {
        "check": finding.failure.check,
        "message": finding.failure.message,
        "found": found,
        "first_failure": finding.run,
        "runs": 1 + len(finding.others),
        "shrink_runs": finding.shrunk,
        "story": finding.story,
        "story_events": finding.story_events,
        "regression": str(regression),
        "reproduced": finding.reproduced,
        "minimal": finding.minimal,
        "dir": finding.result.dir,
    }


def _shrinking(finding: Finding) -> str:
    if not finding.shrunk:
        return ""
    if finding.minimal:
        return f" Shrunk in {counted(finding.shrunk, 'more run')}."
    end = "it was interrupted" if finding.reproduced is None else "the budget ran out"
    return f" Shrunk in {counted(finding.shrunk, 'more run')} until {end}."


def _coverage(exploration: Exploration, scope: Scope) -> Iterator[str]:
    campaign = exploration.campaign
    failures = len(exploration.investigations)
    outcome = counted(failures, "distinct failure") if failures else "No failure"
    tried = (
        f"{outcome} in {counted(exploration.loop.searched, 'run')}, with {counted(campaign.orders, 'distinct order')}"
    )
    if not any(tree.has_turns for tree in campaign.trees.values()):
        yield f"{tried}. The team asked no model and made no call that is held, so there was nothing to reorder."
        return
    if failures == MOST_FINDINGS:
        yield f"{tried}. The search stops at so many."
    else:
        yield f"{tried}. {'No other order is in sight.' if campaign.exhausted else 'More is untried; raise --runs.'}"
    if exploration.stored_passed:
        yield f"{counted(exploration.stored_passed, 'stored failure')} went first, and did not happen again."
    if campaign.max_hold < scope.max_hold:
        yield f"A client timed out, so replies were held for at most {campaign.max_hold:.2g} s from then on."
    elif exploration.hurried:
        runs = counted(exploration.hurried, "run")
        yield f"In {runs}, a reply went while the team was still at work; raise --max-hold to wait for that work."
    if campaign.stalls:
        held = f"{sum(campaign.stalls.values())} of {len(campaign.stalls)}"
        yield f"The team has timers, so replies were also held for {scope.max_hold:g} s, one a run: {held}."
    if scope.sweeps:
        yield from _fault_coverage(exploration, scope)
    yield f"Not covered: races that no reply's timing decides{_other_faults(scope)}."


def _fault_coverage(exploration: Exploration, scope: Scope) -> Iterator[str]:
    campaign = exploration.campaign
    tried_kinds = dict.fromkeys(plan[-1].do for plan in campaign.sweep.targets if plan in campaign.trees)
    kinds = ", ".join(tried_kinds) or "none"
    if untried := [kind for kind in _swept(exploration) if kind not in tried_kinds]:
        kinds += f"; not yet {', '.join(untried)}"
    most = "one" if scope.max_faults == 1 else f"up to {scope.max_faults}"
    yield f"Faults tried, {most} a run: {campaign.faults_tried} of {len(campaign.sweep.targets)} ({kinds})."
    tried, of = campaign.sweep.kinds_tried
    if tried < of:
        yield f"They reached {tried} of the {of} kinds of call that the team makes."
    if changed := exploration.table.changed_outputs:
        yield (
            f"{counted(len(changed), 'run')} passed under a fault and printed something else than without one, such "
            f"as {changed[0].dir}. If that is a wrong result, no check of this test can tell."
        )


def _other_faults(scope: Scope) -> str:
    if not scope.sweeps:
        return ", faults (see --faults)"
    return "" if scope.deep else ", faults that outlast a retry (see --deep-faults)"
