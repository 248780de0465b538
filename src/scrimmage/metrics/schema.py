"""What stored metrics must look like, and how their figures must agree."""

from collections.abc import Iterator
from math import isclose
from typing import Any

import msgspec

from scrimmage.metrics.measure import Metrics


def schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Metrics)}


def inconsistencies(metrics: Metrics) -> Iterator[str]:
    """Each relation between figures that does not hold."""
    m = metrics
    shares = m["state_distribution"]
    cycles = m["total_cycles"]
    holds = {
        "more false stops were detected than made": (m["false_stops_detected"] or 0) <= (m["false_stop_count"] or 0),
        "rejections and acceptances do not add up to the reviews": (
            m["reviewer_rejections"] + m["reviewer_acceptances"] == m["reviewer_invocations"]
        ),
        "more rejections were correct than were made": (
            (m["reviewer_correct_rejections"] or 0) <= m["reviewer_rejections"]
        ),
        "a success has no cycles_to_success": not (m["test_success"] and cycles) or bool(m["cycles_to_success"]),
        "the shares of the states do not add up to 1": not shares or isclose(sum(shares.values()), 1, abs_tol=1e-6),
        "the tool calls by type do not add up": m["tool_calls_total"] == sum(m["tool_calls_by_type"].values()),
    }
    return (problem for problem, true in holds.items() if not true)
