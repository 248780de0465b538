"""Embeddings without a model, in each provider's shape. A request of the wrong shape raises one of `MALFORMED`."""

import base64
import math
import re
import struct
from hashlib import shake_128
from typing import Any

from msgspec.json import decode

from scrimmage.web import Request
from scrimmage.wire.reading import as_list, string, text_of

MAX_NUMBERS = 2**23
"""In one reply: 2,048 inputs of 4,096 dimensions."""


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


def openai_embeddings(request: Request) -> Any:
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


def gemini_embeddings(request: Request) -> Any:
    body = decode(request.body)
    asks = body.get("requests", [body | body.get("embedContentConfig", {})])
    made = [
        {"values": vector(text_of(ask["content"]["parts"]), _size(ask.get("outputDimensionality"), 3072, len(asks)))}
        for ask in asks
    ]
    return {"embeddings": made} if "requests" in body else {"embedding": made[0]}


def _vectors(texts: list[Any], asked: Any, usual: int) -> list[list[float]]:
    size = _size(asked, usual, len(texts))
    return [vector(string(text), size) for text in texts]


def vertex_embeddings(request: Request) -> Any:
    body = decode(request.body)
    texts = [instance["content"] for instance in body["instances"]]
    asked = (body.get("parameters") or {}).get("outputDimensionality")
    predictions = []
    for text, values in zip(
        texts, _vectors(texts, asked, 3072 if "gemini-embedding" in request.path else 768), strict=True
    ):
        statistics = {"truncated": False, "token_count": len(text) // 4}
        predictions.append({"embeddings": {"values": values, "statistics": statistics}})
    return {"predictions": predictions}


def titan_embedding(request: Request) -> Any:
    body = decode(request.body)
    usual = 1536 if "embed-text-v1" in request.path else 1024
    [values] = _vectors([body["inputText"]], body.get("dimensions"), usual)
    return {"embedding": values, "embeddingsByType": {"float": values}, "inputTextTokenCount": len(request.body) // 4}


def cohere_embeddings(request: Request) -> Any:
    body = decode(request.body)
    made = _vectors(body["texts"], body.get("output_dimension"), 1536 if "embed-v4" in request.path else 1024)
    echo = {"id": "embedding", "texts": body["texts"]}
    if body.get("embedding_types"):
        return echo | {"response_type": "embeddings_by_type", "embeddings": {"float": made}}
    return echo | {"response_type": "embeddings_floats", "embeddings": made}


def ollama_embeddings(request: Request) -> Any:
    body = decode(request.body)
    if request.path.endswith("/embeddings"):  # The older route, for one text.
        return {"embedding": _vectors([body.get("prompt")], None, 768)[0]}
    made = _vectors(as_list(body.get("input") or []), body.get("dimensions"), 768)
    return {"model": body["model"], "embeddings": made, "prompt_eval_count": len(request.body) // 4}
