"""The routes by which a program looks after an Ollama server. Every model is there already."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

from msgspec.json import decode

from scrimmage.web import Request
from scrimmage.wire.ollama.writing import CREATED_AT

_COMMON = "llama3 llama3.1 llama3.2 qwen2.5 qwen3 gemma3 mistral deepseek-r1 gpt-oss nomic-embed-text"
MODELS = [f"{name}:latest" for name in _COMMON.split()]
"""Those that are listed. Any other name is answered too."""

_DETAILS = {
    "parent_model": "",
    "format": "gguf",
    "family": "llama",
    "families": ["llama"],
    "parameter_size": "8.0B",
    "quantization_level": "Q4_K_M",
}


def _tags(request: Request) -> Any:
    alike = {"modified_at": CREATED_AT, "size": 2**32, "details": _DETAILS}
    models = [{"name": name, "model": name, "digest": sha256(name.encode()).hexdigest()} | alike for name in MODELS]
    return {"models": models}


def _show(request: Request) -> Any:
    decode(request.body)
    return {
        "modelfile": "",
        "parameters": "",
        "template": "{{ .System }} {{ .Tools }} {{ .Prompt }}",  # Some clients look here to see if it can call tools.
        "details": _DETAILS,
        "model_info": {"general.architecture": "llama", "llama.context_length": 131_072, "llama.embedding_length": 768},
        "capabilities": ["completion", "tools", "thinking", "vision"],
        "modified_at": CREATED_AT,
    }


def _load(request: Request) -> Any:
    """A request with nothing to answer loads the model, or unloads it."""
    body = decode(request.body)
    reason = "unload" if body.get("keep_alive") == 0 else "load"
    done = {"model": body["model"], "created_at": CREATED_AT, "done": True, "done_reason": reason}
    if request.path.endswith("/generate"):
        return done | {"response": ""}
    return done | {"message": {"role": "assistant", "content": ""}}


ROUTES: list[tuple[str, str, Callable[[Request], Any]]] = [
    ("GET", r"/api/tags$", _tags),
    ("GET", r"/api/ps$", lambda request: {"models": []}),
    ("GET", r"/api/version$", lambda request: {"version": "0.13.0"}),
    ("GET", r"^/ollama/?$", lambda request: "Ollama is running"),
    ("HEAD", r"^/ollama/?$", lambda request: ""),
    ("POST", r"/api/show$", _show),
    ("POST", r"/api/pull$", lambda request: {"status": "success"}),
    ("POST", r"/api/(chat|generate)$", _load),
]
