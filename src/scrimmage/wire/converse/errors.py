"""Bedrock's errors. Clients tell them apart by a name that goes beside the body."""

from typing import Any

from scrimmage.wire.event_stream import EVENT_STREAM
from scrimmage.wire.model import Refusal

_EXCEPTIONS = {
    401: "UnrecognizedClientException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    408: "ModelTimeoutException",
    424: "ModelErrorException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
    529: "ServiceUnavailableException",
}
_IN_STREAMS = {
    "internalServerException",
    "modelStreamErrorException",
    "serviceUnavailableException",
    "throttlingException",
    "validationException",
}


def exception_name(refusal: Refusal) -> str:
    if refusal.code and refusal.code.isascii() and refusal.code.isidentifier():  # It has to fit in a header.
        return refusal.code
    usual = "InternalServerException" if refusal.status >= 500 else "ValidationException"
    return _EXCEPTIONS.get(refusal.status, usual)


def write_error(refusal: Refusal) -> Any:
    return {"message": refusal.message}


def write_stream_error(refusal: Refusal, begun: bytes) -> bytes:
    name = exception_name(refusal)
    name = name[0].lower() + name[1:]
    if name not in _IN_STREAMS and not refusal.code:
        name = "modelStreamErrorException"
    return EVENT_STREAM.exception(name, refusal.message)


def overflow(tokens: int, window: int) -> Refusal:
    return Refusal(400, "The model returned the following errors: Input is too long for requested model.")
