"""Clients for real hosts. They honour the user's proxy variables and bring their own certificate authorities.

httpx is slow to import, so only live runs and the judge load this module.
"""

import httpx

FAILURES = (httpx.HTTPError, httpx.InvalidURL)
"""What a request raises when the URL, the network or the server fails."""

AsyncClient = httpx.AsyncClient
Request = httpx.Request
Response = httpx.Response


def blocking_client() -> httpx.Client:
    return httpx.Client(timeout=httpx.Timeout(600, connect=10))  # A local model on a CPU is slow.


def async_client(trust_env: bool = True) -> httpx.AsyncClient:
    """For a team's requests, which the run's own timeout bounds, and of which any number may be open at once."""
    return httpx.AsyncClient(
        timeout=httpx.Timeout(None, connect=30), limits=httpx.Limits(max_connections=None), trust_env=trust_env
    )
