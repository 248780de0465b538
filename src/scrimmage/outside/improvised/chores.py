"""The calls that libraries make for themselves: telemetry, and downloads that they can do without."""

import re

from scrimmage.outside.calls import HttpCall
from scrimmage.outside.improvised.answers import unavailable
from scrimmage.web import Response

_SINKS = (
    "posthog.com sentry.io segment.io segment.com mixpanel.com amplitude.com scarf.sh google-analytics.com"
    " datadoghq.com datadoghq.eu honeycomb.io smith.langchain.com langfuse.com agentops.ai traceloop.com"
    " braintrust.dev arize.com wandb.ai statsig.com statsigapi.net applicationinsights.azure.com api.gradio.app"
    " events.data.microsoft.com"
)
_TELEMETRY = re.compile(
    rf"([^/]*\.)?({'|'.join(map(re.escape, _SINKS.split()))})/"
    r"|([^/]*[.-])?(telemetry|otel|otlp|logfire)[.-]"
    r"|[^/]*(/.*)?/(telemetry|v1/(traces|metrics|logs)$|traces/ingest|ephemeral/batches|tracing/batches)"
)
_DISPENSABLE = re.compile(
    r".*(\.tiktoken|/gpt-2/encodings/.*|/model_prices[^/]*\.json|/genai-prices/.*|/litellm/.*\.json)$"
    r"|tiktoken\.[^/]*/|models\.dev/|.*/pypi/[^/]+/json$"
)
"""Each library has a copy of its own, or goes on without. tiktoken is given one: see the preloads."""


def chore_answer(call: HttpCall) -> Response | None:
    place = call.host + call.path
    if _TELEMETRY.match(place):
        is_binary = "protobuf" in call.headers.get("content-type", "")
        return Response(200, b"", {"content-type": "application/x-protobuf"}) if is_binary else Response.json({})
    return unavailable() if call.method == "GET" and _DISPENSABLE.match(place) else None
