"""What an exploration covered and found, for the summary. It claims no more than was tried."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrimmage.chaos.campaign import Reach
from scrimmage.history.words import counted
from scrimmage.suite.exploration import Exploration


def account(exploration: Exploration, reach: Reach, regression: Path | None) -> dict[str, Any]:
    campaign, finding = exploration.campaign, exploration.finding
    passed = exploration.results[-1].status == "PASS"
    told: dict[str, Any] = {
        "runs": exploration.searched,
        "orders": campaign.orders,
        "exhausted": passed and campaign.exhausted,
        "faults": {"tried": campaign.faults_tried, "of": len(campaign.trees) - 1},
        "stalls": {"tried": sum(campaign.stalls.values()), "of": len(campaign.stalls)},
        "covered": list(_coverage(exploration, reach)) if passed else [],
    }
    if finding:
        shrinking = len(exploration.results) - exploration.searched - 1
        limit = "" if finding.minimal else " until the budget ran out"
        shrunk = f" Shrunk in {counted(shrinking, 'more run')}{limit}." if shrinking else ""
        told["covered"] = [f"Run {finding.run} failed.{shrunk}"]
        told |= {"first_failure": finding.run, "story": finding.story, "regression": str(regression)}
        told |= {"reproduced": finding.reproduced, "minimal": finding.minimal}
    return told


def _coverage(exploration: Exploration, reach: Reach) -> Iterator[str]:
    campaign = exploration.campaign
    tried = f"No failure in {counted(exploration.searched, 'run')}, with {counted(campaign.orders, 'distinct order')}"
    if not any(tree.known for tree in campaign.trees.values()):
        yield f"{tried}. The team sent no model request and no board call, so there was nothing to reorder."
        return
    yield f"{tried}. {'No other order is in sight.' if campaign.exhausted else 'More is untried; raise --runs.'}"
    if campaign.stalls:
        held = f"{sum(campaign.stalls.values())} of {len(campaign.stalls)}"
        yield f"The team has timers, so replies were also held for {reach.max_hold:g} s, one a run: {held}."
    if reach.kinds:
        swept = f"{campaign.faults_tried} of {len(campaign.trees) - 1}"
        yield f"Faults tried, one a run: {swept} ({', '.join(reach.kinds)})."
    yield f"Not covered: races that no reply's timing decides{'' if reach.kinds else ', faults (see --faults)'}."
