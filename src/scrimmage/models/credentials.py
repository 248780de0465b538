"""Dummy credentials, served the way a cloud serves real ones to the programs that run in it."""

from typing import Any

from scrimmage.models.variables import DUMMY_KEY, DUMMY_PROJECT
from scrimmage.web import Request, Response

_AWS = {
    "AccessKeyId": DUMMY_KEY,
    "SecretAccessKey": DUMMY_KEY,
    "Token": DUMMY_KEY,
    "Expiration": "2099-01-01T00:00:00Z",
}

_EMAIL = f"team@{DUMMY_PROJECT}.invalid"
_ACCOUNT = {"aliases": ["default"], "email": _EMAIL, "scopes": ["https://www.googleapis.com/auth/cloud-platform"]}
_GOOGLE: dict[str, Any] = {
    "": "computeMetadata/",
    "instance": "service-accounts/",
    "instance/service-accounts/default": _ACCOUNT,
    "instance/service-accounts/default/email": _EMAIL,
    "instance/service-accounts/default/token": {"access_token": DUMMY_KEY, "expires_in": 86400, "token_type": "Bearer"},
    "project/project-id": DUMMY_PROJECT,
    "universe/universe-domain": "googleapis.com",
}
_GOOGLE_HEADERS = {"metadata-flavor": "Google"}


def credentials(request: Request) -> Response:
    """For a path under /credentials/."""
    if request.path == "/credentials/aws":
        return Response.json(_AWS)
    key = request.path.removeprefix("/credentials/google").removeprefix("/computeMetadata/v1").strip("/")
    value = _GOOGLE.get(key.replace(_EMAIL, "default"))
    if value is None:  # Clients ask about the machine too, and do without.
        return Response(404, b"", _GOOGLE_HEADERS)
    if isinstance(value, str):
        return Response(200, value.encode(), _GOOGLE_HEADERS | {"content-type": "application/text"})
    response = Response.json(value)
    response.headers |= _GOOGLE_HEADERS
    return response
