"""OpenAI's errors, which its two protocols share."""

from typing import Any

from scrimmage.text.encoding import encode
from scrimmage.wire.model import Refusal

_USUAL_CODES = {401: "invalid_api_key", 402: "insufficient_quota", 429: "rate_limit_exceeded"}
_TYPES_BY_STATUS = {402: "insufficient_quota", 429: "rate_limit_error"}
_TYPES_BY_CODE = {
    "insufficient_quota": "insufficient_quota",
    "billing_not_active": "billing_not_active",
    "context_length_exceeded": "invalid_request_error",
    "rate_limit_exceeded": "rate_limit_error",
    "server_is_overloaded": "service_unavailable_error",
}


def write_error(refusal: Refusal) -> Any:
    code = refusal.code or _USUAL_CODES.get(refusal.status)
    usual = "server_error" if refusal.status >= 500 else "invalid_request_error"
    kind = _TYPES_BY_CODE.get(code or "") or _TYPES_BY_STATUS.get(refusal.status, usual)
    return {"error": {"message": refusal.message, "type": kind, "param": refusal.param, "code": code}}


def write_stream_error(refusal: Refusal, begun: bytes) -> bytes:
    return b"data: %s\n\n" % encode(write_error(refusal))


def overflow(tokens: int, window: int) -> Refusal:
    message = (
        f"This model's maximum context length is {window} tokens. However, your messages resulted in {tokens} tokens. "
        "Please reduce the length of the messages."
    )
    return Refusal(400, message, code="context_length_exceeded", param="messages")
