"""A rule of this team's own."""

from itertools import pairwise

from scrimmage import Verdict


def context_grows(history):
    """Each turn starts with more context than the last, unless something was compressed in between."""
    events = history.of("pre_process", "curation")
    pairs = [pair for pair in pairwise(events) if pair[0].type == pair[1].type == "pre_process"]
    for earlier, later in pairs:
        if later.get("input_token_count") <= earlier.get("input_token_count"):
            return Verdict.failed("the context shrank, and nothing was compressed", earlier, later)
    return Verdict.passed() if pairs else Verdict.unknown("no two turns followed each other")
