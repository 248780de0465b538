"""A team that makes the HTTP calls in $CALLS, and prints what each got as a line of JSON."""

import json
import os
from hashlib import sha256
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def call(url, method=None, json_body=None, body=None, headers=None, timeout=None):
    sent = body if json_body is None else json.dumps(json_body)
    request = Request(url, sent and sent.encode(), headers or {}, method=method)
    try:
        response = urlopen(request, timeout=timeout)
    except HTTPError as error:
        response = error
    raw = response.read()
    text = raw.decode(errors="replace")[:500]
    digest = sha256(raw).hexdigest()
    return {
        "status": response.status,
        "text": text,
        "size": len(raw),
        "sha": digest,
        "headers": response.headers.items(),
    }


for one in json.loads(os.path.expandvars(os.environ["CALLS"])):
    try:
        print(json.dumps(call(**{"url": one} if isinstance(one, str) else one)))
    except (OSError, HTTPException) as error:
        print(json.dumps({"error": type(getattr(error, "reason", error)).__name__}))
