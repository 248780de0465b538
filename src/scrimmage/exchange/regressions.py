"""What the faults and the order of a regression test have in common: they can go stale."""

import re
from typing import Literal

Origin = Literal["written", "regression", "unworded regression"]
"""Who wrote a scenario: a person, `explore`, or the first release's `explore`, which only counted requests."""

STALE = "this regression test is stale, so explore again"
MAY_BE_STALE = "this regression test may be stale, so explore again"
CHANGED = "the team has changed since its order was pinned"
DIVERGED = "the run diverged from its order"
UNSURE = (
    "this regression test could not keep to its order, so its pass does not show that the bug is gone; "
    "a fix may have made that order impossible, and explore can tell"
)


def origin_of(name: str, regression_of: str | None) -> Origin:
    if regression_of is not None:
        return "regression"
    if re.search(r" :: regression(-\d+)?$", name):  # Only their names give the first release's away.
        return "unworded regression"
    return "written"
