"""What an exploration covered and found, for the summary. It claims no more than was tried."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrimmage.exchange.channels import whose
from scrimmage.exchange.faults.fault import Fault
from scrimmage.search.campaign import Reach
from scrimmage.search.exploration import Exploration, Finding
from scrimmage.text.words import counted


def account(exploration: Exploration, reach: Reach, regression: Path | None) -> dict[str, Any]:
    campaign = exploration.campaign
    finding = exploration.finding
    passed = exploration.decisive is not None and exploration.decisive.status == "PASS"
    told: dict[str, Any] = {
        "runs": exploration.searched,
        "orders": campaign.orders,
        "exhausted": passed and campaign.exhausted,
        "faults": {"tried": campaign.faults_tried, "of": len(campaign.trees) - 1},
        "stalls": {"tried": sum(campaign.stalls.values()), "of": len(campaign.stalls)},
        "covered": list(_coverage(exploration, reach)) if passed else [],
    }
    if finding:
        told["covered"] = [f"Run {finding.run} failed.{_shrinking(exploration.shrunk, finding)}"]
        told |= {"first_failure": finding.run, "story": finding.story, "regression": str(regression)}
        told |= {"reproduced": finding.reproduced, "minimal": finding.minimal}
    return told


def cautions(exploration: Exploration, reach: Reach) -> Iterator[str]:
    """Warnings about the exploration as a whole, which no single run can give."""
    if exploration.time_outs:
        hang_up, result = exploration.time_outs[0]
        yield (
            f"{whose(hang_up.agent)} client timed out on a reply that was held for {hang_up.seconds:.2g} s, so "
            f"{counted(len(exploration.time_outs), 'failed run')} had to be repeated with a lower --max-hold, "
            f"such as {result.dir}; to test time-outs, use --fault-kind hang"
        )
    if finding := exploration.finding:
        if finding.reproduced is None:
            yield "shrinking was interrupted, so the regression test has not been run"
        elif not finding.reproduced:
            yield "it did not fail again with the same order and faults, so it depends on something else as well"
    elif exploration.decisive and exploration.decisive.status == "PASS":
        for fault in exploration.unfired.values():
            yield f"the fault {fault} fired in none of the {counted(exploration.searched, 'run')}"
        swept = {fault.do for fault in exploration.campaign.trees if fault}
        for kind in reach.kinds:
            if Fault.variants()[kind].needs_tools and kind not in swept and reach.shard == (1, 1):
                yield f"{kind} was not tried, since no request offered a tool"


def _shrinking(runs: int, finding: Finding) -> str:
    if not runs:
        return ""
    if finding.minimal:
        return f" Shrunk in {counted(runs, 'more run')}."
    end = "it was interrupted" if finding.reproduced is None else "the budget ran out"
    return f" Shrunk in {counted(runs, 'more run')} until {end}."


def _coverage(exploration: Exploration, reach: Reach) -> Iterator[str]:
    campaign = exploration.campaign
    tried = f"No failure in {counted(exploration.searched, 'run')}, with {counted(campaign.orders, 'distinct order')}"
    if not any(tree.known for tree in campaign.trees.values()):
        yield f"{tried}. The team asked no model and made no call that is held, so there was nothing to reorder."
        return
    yield f"{tried}. {'No other order is in sight.' if campaign.exhausted else 'More is untried; raise --runs.'}"
    if campaign.max_hold < reach.max_hold:
        yield f"A client timed out, so replies were held for at most {campaign.max_hold:.2g} s from then on."
    elif exploration.hurried:
        runs = counted(exploration.hurried, "run")
        yield f"In {runs}, a reply went while the team was still at work; raise --max-hold to wait for that work."
    if campaign.stalls:
        held = f"{sum(campaign.stalls.values())} of {len(campaign.stalls)}"
        yield f"The team has timers, so replies were also held for {reach.max_hold:g} s, one a run: {held}."
    if reach.kinds:
        swept = f"{campaign.faults_tried} of {len(campaign.trees) - 1}"
        found = {fault.do for fault in campaign.trees if fault}
        kinds = [kind for kind in reach.kinds if kind in found or not Fault.variants()[kind].usual_channel.is_outside]
        yield f"Faults tried, one a run: {swept} ({', '.join(kinds or reach.kinds)})."
    yield f"Not covered: races that no reply's timing decides{'' if reach.kinds else ', faults (see --faults)'}."
