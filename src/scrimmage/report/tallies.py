"""The metrics that count by name, which a report adds up over all runs."""

from typing import NamedTuple

from scrimmage.compat import rejections


class Tally(NamedTuple):
    metric: str
    title: str
    noun: str
    """What its names are names of."""


REJECTIONS = Tally(rejections.METRIC, "Why work was rejected", rejections.NOUN)
TALLIES = (
    Tally("transition_counts", "Transitions", "transition"),
    REJECTIONS,
    Tally("tool_calls_by_type", "Tool calls", "tool"),
    Tally("http_calls_by_host", "HTTP calls", "host"),
    Tally("mcp_calls_by_tool", "MCP calls", "server/tool"),
    Tally("tokens_by_agent", "Tokens", "agent"),
)
