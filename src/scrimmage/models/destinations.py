"""Where a live request goes, and with which key."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from scrimmage.models.providers import PROVIDERS, is_host_of, key_variable, own_url, real_keys
from scrimmage.models.source import Unanswerable
from scrimmage.models.variables import DUMMY_PROJECT, UNNAMED_MODEL
from scrimmage.scenario.models import Models, Upstream
from scrimmage.wire.routes import without_prefix

_REGION = re.compile(r"[a-z]+(-[a-z]+\d*)*(-\d+)?")
"""It becomes a part of a host's name, and must not be able to name another host."""
_MULTI_REGIONS = ("us", "eu")
_MAKERS = {"azure": "openai", "openrouter": "openai", "vertex": "google"}
_NOT_A_KEY = {
    "bedrock": " to a Bedrock API key (the gateway cannot sign a request with AWS credentials)",
    "vertex": " to what `gcloud auth print-access-token` prints (the gateway does not log in to Google)",
}


class Destination(NamedTuple):
    base: str
    path: str
    key: str
    """Empty for a server of the user's own that needs none."""
    key_header: str
    takes_own_key: bool = False
    """The request goes with whatever key the team gave it."""


def destination(models: Models, provider: str, path: str, origin: str | None = None) -> Destination:
    """A provider's key goes only to that provider's URL. `origin` is an address that is built into the team."""
    if origin and not _stands_for(models, provider, urlsplit(origin).hostname or ""):
        return Destination(origin, path.lstrip("/"), "", "", takes_own_key=True)
    provider = _server(models, provider, path)
    path = without_prefix(path)
    base = own_url(models, provider) or _official_url(provider, path)
    if provider in ("openai", "anthropic"):
        path = path.removeprefix("/v1")
        if provider == "anthropic" and not base.endswith("/v1"):  # Clients disagree on whether its base URL has it.
            base += "/v1"
    elif provider == "openrouter":
        path = path.removeprefix("/api/v1")
    elif provider == "azure":
        base = base.removesuffix("/v1").removesuffix("/openai")
    elif provider == "ollama":
        base = _ollama_url(base)
        path = re.sub("^/v1(?=/api/|/v1/)", "", path)
    elif provider == "vertex":
        base = re.sub("/v1(beta1)?$", "", base)
        path = _vertex_path(path)
    return Destination(base, path.lstrip("/"), _key(models, provider), PROVIDERS[provider].key_header)


def _stands_for(models: Models, provider: str, host: str) -> bool:
    """Many hosts speak OpenAI's protocol, each with keys of its own."""
    is_given = getattr(models, provider).url or urlsplit(own_url(models, provider)).hostname == host
    return bool(is_given) or is_host_of(provider, host)


def _server(models: Models, provider: str, path: str) -> str:
    """A team that builds a host's path by itself may mean the URL that is given for the protocol's maker."""
    maker = "openai" if path.endswith("/chat/completions") else _MAKERS.get(provider)
    if maker and path == without_prefix(path) and getattr(models, provider) == Upstream() and own_url(models, maker):
        return maker
    return provider


def _official_url(provider: str, path: str) -> str:
    url = PROVIDERS[provider].url
    if not url:
        variable = PROVIDERS[provider].url_variable
        raise Unanswerable(f"live models need a URL for {provider}: set {variable}, or models.{provider}.url", "setup")
    if provider == "bedrock":
        region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
        if region:
            return f"https://bedrock-runtime.{_checked(region)}.amazonaws.com"
    if provider == "vertex":
        location = path.partition("/locations/")[2].partition("/")[0]
        if location in _MULTI_REGIONS:
            return f"https://aiplatform.{location}.rep.googleapis.com"
        if location not in ("", "global"):
            return f"https://{_checked(location)}-aiplatform.googleapis.com"
    return url


def _checked(region: str) -> str:
    if not _REGION.fullmatch(region):
        raise Unanswerable(f"{region[:80]!r} is not the name of a region", "setup")
    return region


def _ollama_url(host: str) -> str:
    """OLLAMA_HOST may lack the scheme, and then the port too."""
    if "://" in host:
        return host.removesuffix("/v1")
    parts = urlsplit(f"//{host}")
    address = parts.netloc if re.search(r":\d+$", parts.netloc) else f"{parts.netloc}:11434"
    if address.startswith(":"):
        address = f"127.0.0.1{address}"
    return f"http://{address}{parts.path}"


def _vertex_path(path: str) -> str:
    """A token needs a project, and a team that names none has only the dummy."""
    if path.startswith(f"/models/{UNNAMED_MODEL}:"):
        raise Unanswerable("this client's request to Vertex names no model, so it cannot be passed on", "setup")
    if "/projects/" not in path:
        path = path.replace("/publishers/", f"/projects/{DUMMY_PROJECT}/locations/global/publishers/", 1)
    if f"/projects/{DUMMY_PROJECT}/" not in path:
        return path
    project = os.environ.get("GOOGLE_CLOUD_PROJECT")
    if not project:
        raise Unanswerable("live models need a project for vertex: set GOOGLE_CLOUD_PROJECT", "setup")
    return path.replace(DUMMY_PROJECT, project, 1)


def _key(models: Models, provider: str) -> str:
    variable = key_variable(models, provider)
    key = real_keys(models).get(variable, "")
    is_official = provider != "ollama" and own_url(models, provider) in ("", PROVIDERS[provider].url)
    if not key and (is_official or getattr(models, provider).key):
        raise Unanswerable(
            f"live models need a key for {provider}: set {variable}{_NOT_A_KEY.get(provider, '')}", "setup"
        )
    if not (key.isascii() and key.isprintable()):
        raise Unanswerable(f"{variable} holds characters that no key has", "setup")
    return key
