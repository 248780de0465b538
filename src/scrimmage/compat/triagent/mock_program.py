#!/usr/bin/env python3
"""Stands in for a program that a case mocks: it asks the gateway under its own name, and prints the answer.

It is written into the run and started by the team's Python, so it uses the standard library alone.
"""

import json
import os
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener


def main() -> None:
    path, *words = sys.argv
    name = os.path.basename(path)
    if all(word.startswith("-") for word in words):  # Then the prompt can only be on stdin.
        words.append(sys.stdin.read())
    body = {"model": name, "messages": [{"role": "user", "content": " ".join(words).strip() or name}]}
    url = f"{os.environ['SCRIMMAGE_URL']}/a/{name}/v1/chat/completions"
    request = Request(url, json.dumps(body).encode(), {"content-type": "application/json"})
    try:
        with build_opener(ProxyHandler({})).open(request) as reply:
            print(json.load(reply)["choices"][0]["message"]["content"] or "")
    except HTTPError as error:
        sys.exit(f"{name}: {error.read().decode()}")


if __name__ == "__main__":
    main()
