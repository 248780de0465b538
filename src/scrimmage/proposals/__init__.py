"""Learn what a team keeps missing: agents raise flags, and the flags of many runs become proposals to decide on.

Flags and proposals are plain JSON data, with the fields that docs/reference/proposals.md lists.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Proposals", "flag_change_needed", "query_flagged_changes", "store_proposal"]

if TYPE_CHECKING:
    from scrimmage.proposals.query import query_flagged_changes
    from scrimmage.proposals.register import Proposals, store_proposal
    from scrimmage.proposals.standalone import flag_change_needed


def __getattr__(name: str) -> object:
    # Loaded on first use, so that a run which raises a flag does not pay for the analyser.
    modules = {
        "Proposals": "register",
        "flag_change_needed": "standalone",
        "query_flagged_changes": "query",
        "store_proposal": "register",
    }
    if name in modules:
        return getattr(import_module(f"{__name__}.{modules[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
