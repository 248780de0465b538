"""When a reply opens with a reasoning item, and what that holds."""

from functools import lru_cache
from typing import Any

from scrimmage.wire.item_ids import reasoning_id
from scrimmage.wire.model import Prompt, Reply
from scrimmage.wire.names import known
from scrimmage.wire.signatures import sign


def has_reasoning(reply: Reply, prompt: Prompt) -> bool:
    if prompt.live:
        return False
    if reply.thinking:
        return True
    if reply.id:  # It was recorded, and is sent as the provider made it.
        return False
    settings = prompt.sent.settings
    asked = settings.reasoning if settings else None
    if isinstance(asked, dict) and asked.get("effort"):
        return bool(asked["effort"] != "none")
    return _reasons_by_default(prompt.model)


@lru_cache(maxsize=256)
def _reasons_by_default(name: str) -> bool:
    model = known(name)
    if model is None or model.maker != "openai" or "chat" in model.family:
        return False
    if model.family == "o":
        return True
    if (5, 1) <= model.version < (5, 5):  # Their default effort is `none`.
        return "codex" in model.family or "pro" in model.family
    return model.version >= (5, 0)


def write_reasoning(thinking: str, serial: int) -> dict[str, Any]:
    id = reasoning_id(serial)
    summary = [{"type": "summary_text", "text": thinking}] if thinking else []
    return {"id": id, "type": "reasoning", "summary": summary, "encrypted_content": sign(id)}
