"""The routes beside generation: embeddings, token counts and lists of models."""

import base64
import math
import re
import struct
from collections.abc import Callable
from hashlib import shake_128
from typing import Any

from msgspec.json import decode

from scrimmage.web import Request
from scrimmage.wire.reading import text_of
from scrimmage.wire.writing import CREATED

MAX_NUMBERS = 2**23
"""In one reply: 2,048 inputs of 4,096 dimensions."""

_MODELS = {"openai": ["gpt-4o", "gpt-5"], "anthropic": ["claude-sonnet-4-6"], "google": ["gemini-2.5-pro"]}


def provider_of(request: Request) -> str:
    if "anthropic-version" in request.headers:
        return "anthropic"
    google = "x-goog-api-key" in request.headers or re.match(r"/v1(alpha|beta)/models|.*:[a-z]\w+$", request.path)
    return "google" if google else "openai"


def route(request: Request) -> Callable[[Request], Any] | None:
    """What makes the JSON for this request, if it is for one of these routes. It raises one of `MALFORMED`."""
    for method, pattern, answer in _ROUTES:
        if request.method == method and re.search(pattern, request.path):
            return answer
    return None


def is_embedding(request: Request) -> bool:
    return route(request) in (_openai_embeddings, _gemini_embeddings)


def vector(text: str, size: int) -> list[float]:
    """A unit vector made from the text's words, so that texts which share words are close."""
    values = [0.0] * size
    for word in [text, *re.findall(r"\w+", text.lower())]:
        for bits in struct.unpack("<8I", shake_128(word.encode(errors="replace")).digest(32)):
            values[(bits >> 1) % size] += 1 if bits & 1 else -1
    length = math.hypot(*values)
    return [value / length for value in values] if length else [1.0, *values[1:]]


def _size(asked: Any, usual: int, inputs: int) -> int:
    size = usual if asked is None else asked
    if not isinstance(size, int) or not 0 < size * max(1, inputs) <= MAX_NUMBERS:
        raise ValueError(f"inputs times dimensions must be from 1 to {MAX_NUMBERS:,}")
    return size


def _openai_embeddings(request: Request) -> Any:
    body = decode(request.body)
    given = body["input"]
    model = str(body.get("model", ""))
    inputs = [given] if isinstance(given, str) or (given and isinstance(given[0], int)) else given
    size = _size(body.get("dimensions"), 3072 if "3-large" in model else 1536, len(inputs))
    data = []
    for index, text in enumerate(inputs):
        values: Any = vector(str(text), size)
        if body.get("encoding_format") == "base64":
            values = base64.b64encode(struct.pack(f"<{size}f", *values)).decode()
        data.append({"object": "embedding", "index": index, "embedding": values})
    used = len(request.body) // 4
    return {"object": "list", "data": data, "model": model, "usage": {"prompt_tokens": used, "total_tokens": used}}


def _gemini_embeddings(request: Request) -> Any:
    body = decode(request.body)
    asks = body.get("requests", [body])
    made = [
        {"values": vector(text_of(ask["content"]["parts"]), _size(ask.get("outputDimensionality"), 3072, len(asks)))}
        for ask in asks
    ]
    return {"embeddings": made} if "requests" in body else {"embedding": made[0]}


def _token_count(request: Request) -> Any:
    decode(request.body)
    tokens = len(request.body) // 4
    if request.path.endswith("countTokens"):
        return {"totalTokens": tokens}
    return {"input_tokens": tokens} | ({"object": "response.input_tokens"} if "/responses/" in request.path else {})


def _model(provider: str, name: str) -> dict[str, Any]:
    if provider == "google":
        methods = ["generateContent", "countTokens"]
        return {"name": f"models/{name}", "displayName": name, "supportedGenerationMethods": methods}
    if provider == "anthropic":
        created = "2023-11-14T22:13:20Z"
        return {"type": "model", "id": name, "display_name": name, "created_at": created, "lifecycle": "active"}
    return {"id": name, "object": "model", "created": CREATED, "owned_by": "scrimmage"}


def _one_model(request: Request) -> Any:
    return _model(provider_of(request), request.path.partition("/models/")[2])


def _all_models(request: Request) -> Any:
    provider = provider_of(request)
    names = _MODELS[provider]
    models = [_model(provider, name) for name in names]
    if provider == "google":
        return {"models": models}
    return {"object": "list", "data": models, "has_more": False, "first_id": names[0], "last_id": names[-1]}


_ROUTES: list[tuple[str, str, Callable[[Request], Any]]] = [
    ("POST", r"/embeddings$", _openai_embeddings),
    ("POST", r":(embedContent|batchEmbedContents)$", _gemini_embeddings),
    ("POST", r"(/messages/count_tokens|/responses/input_tokens|:countTokens)$", _token_count),
    ("GET", r"/models/?$", _all_models),
    ("GET", r"/models/.", _one_model),
]
