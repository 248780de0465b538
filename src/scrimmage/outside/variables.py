"""The variables through which a team's clients find the proxy, and come to trust it."""

from collections.abc import Mapping
from pathlib import Path

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
_BYPASSES = ("NO_PROXY", "no_proxy")
_CERTIFICATES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "AWS_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "HTTPLIB2_CA_CERTS",
    "DENO_CERT",
    "npm_config_cafile",
)
_TEAM = "team"
_AGENT = "agent-"
"""The proxy's user names an agent in hexadecimal, since clients disagree on how to escape it."""


def proxy_url(port: int, secret: str) -> str:
    return f"http://{_TEAM}:{secret}@127.0.0.1:{port}"


def proxy_variables(url: str, certificate: Path, wgetrc: Path) -> dict[str, str]:
    variables = dict.fromkeys(_PROXIES, url)
    variables |= dict.fromkeys(_BYPASSES, "localhost,127.0.0.1")
    variables |= dict.fromkeys(_CERTIFICATES, str(certificate))
    return variables | {"WGETRC": str(wgetrc), "npm_config_update_notifier": "false"}


def as_agent(variables: Mapping[str, str], agent: str) -> dict[str, str]:
    """Those that make the proxy credit a process's calls to this agent."""
    user = _AGENT + agent.encode().hex()
    return {name: variables[name].replace(f"//{_TEAM}:", f"//{user}:") for name in _PROXIES if name in variables}


def agent_of(user: str) -> str | None:
    try:
        return bytes.fromhex(user.removeprefix(_AGENT)).decode() if user.startswith(_AGENT) else None
    except ValueError:
        return None
