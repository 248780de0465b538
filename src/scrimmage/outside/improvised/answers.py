"""A plausible answer to an HTTP call. It depends on the call alone, so it is the same in every run."""

import re
from html import escape
from typing import Any
from urllib.parse import unquote, urlsplit

from scrimmage.outside.calls import HttpCall
from scrimmage.outside.improvised.findings import number_for, prose, query_in
from scrimmage.outside.improvised.services import document, search, shape_for
from scrimmage.outside.keys import MASK
from scrimmage.outside.recordings import Asked
from scrimmage.web import Response

_NOT_TO_BE_MADE_UP = re.compile(
    r".*\.(pdf|zip|gz|tgz|bz2|xz|zst|tar|whl|png|jpe?g|gif|webp|ico|mp[34]|wav|bin|onnx|safetensors|pt|parquet"
    r"|csv|xlsx?|docx?|js|py|sh|exe|xml|ya?ml)$"
    r"|.*/(\.well-known/|robots\.txt|info/refs$|resolve/|graphql)"
    r"|(registry|files|index)\.|(.*\.)?(huggingface\.co|hf\.co)/|[^/]*/simple/"
    r"|(169\.254\.|metadata\.)",
    re.IGNORECASE,
)
"""Files with a format or a meaning of their own, packages, models, and a cloud's word on the machine."""
_AN_API = re.compile(r"([^/]*[.-])?apis?[.-]|.*/(api|v\d+|rest)(/|$)|.*\.json$")
_A_LOGIN = re.compile(r".*/(oauth2?/)?(access_)?token$")


def unavailable() -> Response:
    """No client tries again after it."""
    return Response.error(404, "Scrimmage has nothing to stand in for this")


def plausible(call: HttpCall, asked: Asked) -> Response | None:
    """`asked` is the call without its keys, so none is echoed."""
    path = unquote(urlsplit(asked.to).path)
    place = call.host + path
    fields = asked.query | (asked.body if isinstance(asked.body, dict) else {})
    query = query_in(asked.query, asked.body)
    topic = query or _address_in(fields) or " ".join(re.findall(r"[^\W_]+", path)) or call.host
    shape = shape_for(place)
    if shape is None and _NOT_TO_BE_MADE_UP.match(place):
        return None
    accepted = call.headers.get("accept", "")
    is_an_api = _AN_API.match(place) or "json" in fields.values() or MASK in fields.values()  # A page takes no key.
    wants_data = "html" not in accepted and ("json" in accepted or is_an_api)
    if shape:
        answer = shape(topic, fields)
    elif call.method in ("GET", "HEAD") and not wants_data:
        answer = _page(topic, is_text=path.endswith((".txt", ".md")) or accepted.startswith("text/plain"))
    elif query is not None and (call.method == "GET" or "search" in place):
        answer = search(topic, fields)
    elif call.method == "GET":
        answer = {"id": path.rpartition("/")[2], "name": topic, "status": "ok", "data": [], "results": [], "items": []}
    else:
        answer = _written(call.method, place, asked.body)
    return answer if isinstance(answer, Response) else Response.json(answer)


def _address_in(fields: dict[str, Any]) -> str | None:
    """That of a page which a service is asked to fetch."""
    address = fields.get("url") or fields.get("urls")
    if not address:
        return None
    return str(address[0] if isinstance(address, list) else address)


def _page(topic: str, is_text: bool) -> Response:
    if is_text:
        return document(f"{prose(topic)}\n", "text/plain")
    title = escape(topic)
    article = f"<article><h1>{title}</h1><p>{escape(prose(topic))}</p></article>"
    return document(f'<!doctype html><html lang="en"><head><title>{title}</title></head><body>{article}</body></html>')


def _written(method: str, place: str, body: Any) -> dict[str, Any]:
    """Most services answer with the record that they have made."""
    if _A_LOGIN.match(place):
        return {"access_token": "stand-in", "token_type": "Bearer", "expires_in": 3600}
    record = body if isinstance(body, dict) else {}
    return {"id": str(number_for(f"{method} {place} {body}")), "ok": True, "success": True, "status": "ok"} | record
