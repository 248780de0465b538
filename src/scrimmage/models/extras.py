"""The routes beside generation: embeddings, token counts and lists of models."""

import re
from collections.abc import Callable
from typing import Any

from msgspec.json import decode

from scrimmage.models import embeddings, ollama
from scrimmage.web import Request
from scrimmage.wire.protocols import Protocol, named
from scrimmage.wire.routes import provider_at, without_prefix
from scrimmage.wire.writing import CREATED

_MODELS = {
    "openai": ["gpt-4o", "gpt-5"],
    "anthropic": ["claude-sonnet-4-6"],
    "google": ["gemini-2.5-pro"],
    "azure": ["gpt-4o", "gpt-5"],
    "vertex": ["gemini-2.5-pro"],
    "bedrock": ["openai.gpt-oss-120b"],
    "ollama": ollama.MODELS,
    "openrouter": ["openai/gpt-4o", "anthropic/claude-sonnet-4.6"],
}
_PROTOCOLS = {
    "openai": "chat",
    "anthropic": "messages",
    "google": "gemini",
    "azure": "chat",
    "vertex": "gemini",
    "bedrock": "converse",
}

_APIS = re.compile(r"/(v\d\w*|api|openai|files|responses|batches|conversations)(/|$)")
"""How the paths begin that a provider serves. A client may have left out the version."""
_PROBES = re.compile(
    r"(/v1)?/?|.*/(health\w*|ping|props|version|model/info|inference-profiles|favicon\.ico|\.well-known/.*)"
)
"""They ask whether a server is there, and what it offers."""
_TELEMETRY = re.compile(r"/api/(hello|event_logging|eval|claude_\w+|oauth|organizations?|web)\b")
"""Claude Code reports on itself, and asks about its account."""


def provider_of(request: Request) -> str:
    if provider := provider_at(request.path):
        return provider
    if "anthropic-version" in request.headers:
        return "anthropic"
    google = "x-goog-api-key" in request.headers or re.match(r"/v1(alpha|beta)/models|.*:[a-z]\w+$", request.path)
    return "google" if google else "openai"


def usual_protocol(provider: str) -> Protocol:
    """The one in whose words its errors come."""
    return named(_PROTOCOLS.get(provider, provider))


def is_probe(request: Request) -> bool:
    """Whether clients are known to send it, and to carry on whatever comes back."""
    path = without_prefix(request.path)
    if request.method in ("HEAD", "OPTIONS") or _TELEMETRY.match(path):
        return True
    if request.method != "GET":
        return False
    is_a_providers = provider_at(request.path) or _APIS.match(path)
    return not is_a_providers or bool(_PROBES.fullmatch(path))


def lost_its_path(request: Request) -> bool:
    """Set up for Vertex in some ways, Google's client takes a base URL for the whole address."""
    is_bare = not without_prefix(request.path).strip("/")
    return is_bare and "x-goog-api-client" in request.headers and b'"contents"' in request.body


def route(request: Request) -> Callable[[Request], Any] | None:
    """What makes the JSON for this request, if it is for one of these routes. It raises one of `MALFORMED`."""
    for method, pattern, answer in _ROUTES:
        if request.method == method and re.search(pattern, request.path):
            return answer
    return None


def is_embedding(request: Request) -> bool:
    return route(request) in _EMBEDDINGS.values()


def _token_count(request: Request) -> Any:
    decode(request.body)
    tokens = len(request.body) // 4
    if request.path.endswith("countTokens"):
        return {"totalTokens": tokens}
    if request.path.endswith("/count-tokens"):
        return {"inputTokens": tokens}
    return {"input_tokens": tokens} | ({"object": "response.input_tokens"} if "/responses/" in request.path else {})


def _model(provider: str, name: str) -> dict[str, Any]:
    if provider == "google":
        methods = ["generateContent", "countTokens"]
        return {"name": f"models/{name}", "displayName": name, "supportedGenerationMethods": methods}
    if provider == "vertex":
        return {"name": f"publishers/google/models/{name}"}
    if provider == "openrouter":
        return _openrouter_model(name)
    if provider == "anthropic":
        created = "2023-11-14T22:13:20Z"
        return {"type": "model", "id": name, "display_name": name, "created_at": created, "lifecycle": "active"}
    return {"id": name, "object": "model", "created": CREATED, "owned_by": "scrimmage"}


def _openrouter_model(name: str) -> dict[str, Any]:
    return {
        **dict.fromkeys(["id", "canonical_slug", "name"], name),
        **dict.fromkeys(["per_request_limits", "default_parameters", "supported_voices"]),
        "created": CREATED,
        "context_length": 128_000,
        "architecture": {"modality": "text->text", "input_modalities": ["text"], "output_modalities": ["text"]},
        "endpoints": [],
        "pricing": {"prompt": "0", "completion": "0"},
        "top_provider": {"is_moderated": False},
        "supported_parameters": ["tools", "tool_choice", "response_format", "structured_outputs"],
        "links": {"details": f"/api/v1/models/{name}/endpoints"},
    }


def _one_model(request: Request) -> Any:
    return _model(provider_of(request), request.path.partition("/models/")[2])


def _all_models(request: Request) -> Any:
    provider = provider_of(request)
    names = _MODELS[provider]
    models = [_model(provider, name) for name in names]
    if provider == "google":
        return {"models": models}
    if provider == "vertex":
        return {"publisherModels": models}
    if provider == "openrouter":
        return {"data": models, "links": {"next": None}, "total_count": len(models)}
    return {"object": "list", "data": models, "has_more": False, "first_id": names[0], "last_id": names[-1]}


_EMBEDDINGS: dict[str, Callable[[Request], Any]] = {
    r"/api/embed(dings)?$": embeddings.ollama_embeddings,
    r"/embeddings$": embeddings.openai_embeddings,
    r":(embedContent|batchEmbedContents)$": embeddings.gemini_embeddings,
    r"embedding[^/]*:predict$": embeddings.vertex_embeddings,
    r"amazon\.titan-embed[^/]*/invoke$": embeddings.titan_embedding,
    r"cohere\.embed[^/]*/invoke$": embeddings.cohere_embeddings,
}

_ROUTES: list[tuple[str, str, Callable[[Request], Any]]] = [
    *[("POST", pattern, answer) for pattern, answer in _EMBEDDINGS.items()],
    (
        "POST",
        r"(/messages/count_tokens|/responses/input_tokens|:countTokens|/count-tokens(:rawPredict)?)$",
        _token_count,
    ),
    ("GET", r"/models/?$", _all_models),
    ("GET", r"/models/.", _one_model),
    *ollama.ROUTES,
]
