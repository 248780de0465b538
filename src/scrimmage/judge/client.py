"""Asks an OpenAI-compatible endpoint for one JSON answer, with a disk cache and back-off."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from scrimmage.errors import UsageError
from scrimmage.http_client import proxied
from scrimmage.http_client.retry import is_transient, pause_after, retry_after
from scrimmage.text.encoding import encode

T = TypeVar("T")

ATTEMPTS = 4
_FIRST_PAUSE_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 60
_UNSUITABLE = (400, 422)
"""The statuses that blame the request's settings."""
_TURNED_AWAY = (401, 403, 404, 429)
"""The statuses that every later question would get too, where they are not transient."""
_PLAINER = (("temperature", "max_tokens"), ("response_format",))
"""What is left out, in turn, for an endpoint that refuses the request: some models take no temperature or schema."""


class Unavailable(Exception):
    """There is no answer to this question."""


class Client:
    def __init__(
        self, model: str, url: str, key: str | None, cache: Path, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self.model = model
        self._url = f"{url.rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        self._key = key
        self._cache = cache
        self._sleep = sleep
        self._http = proxied.blocking_client()
        self._headers = {"content-type": "application/json"}
        if key:
            self._headers["authorization"] = f"Bearer {key}"
        self._omitted = 0
        self._down: str | None = None

    @classmethod
    def configured(cls, model: str, url: str | None) -> "Client":
        """OPENAI_API_KEY goes only where OpenAI's own client would send it."""
        env = os.environ
        key = env.get("SCRIMMAGE_JUDGE_KEY", "")
        if not url:
            key = key or env.get("OPENAI_API_KEY", "")
            url = env.get("OPENAI_BASE_URL")
        key = key.strip()
        if key and not url:
            url = "https://api.openai.com/v1"
        if not url:
            raise UsageError("--judge needs an endpoint: give --judge-url, or set OPENAI_API_KEY")
        if not url.lower().startswith(("http://", "https://")):
            raise UsageError(f"the judge's URL must start with http:// or https://, and is {url}")
        if not (key.isascii() and key.isprintable()):
            raise UsageError("the judge's key holds a character that cannot be sent in a header")
        return cls(model, url, key, Path(env.get("XDG_CACHE_HOME") or Path.home() / ".cache", "scrimmage", "judge"))

    def close(self) -> None:
        self._http.close()

    def ask(self, instructions: str, evidence: object, shape: dict[str, Any], read: Callable[[str], T]) -> T:
        """`read` takes the answer's JSON, and raises ValueError if it will not do. Only a good answer is cached."""
        request = {
            "model": self.model,
            "temperature": 0,
            "max_tokens": 1000,
            # JSON keeps the team's text inside strings, where it cannot pass for a part of the prompt.
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": encode(evidence).decode()},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": shape},
            },
        }
        file = self._cache / f"{sha256(encode([self._url, request])).hexdigest()}.json"
        with suppress(OSError, ValueError, msgspec.DecodeError):
            return read(file.read_text(encoding="utf-8"))
        said = self._complete(request)
        try:
            # Without a schema to hold it, a model puts its JSON in a fence or a sentence.
            text = encode(json.JSONDecoder().raw_decode(said, max(said.find("{"), 0))[0]).decode()
            answer = read(text)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise Unavailable(f"the answer is not of the shape asked for: {error}") from None
        with suppress(OSError):  # A torn file reads as a miss.
            self._cache.mkdir(parents=True, exist_ok=True, mode=0o700)
            file.write_text(text, encoding="utf-8")
        return answer

    def _complete(self, request: dict[str, Any]) -> str:
        if self._down:
            raise Unavailable(self._down)
        for omitted in range(self._omitted, len(_PLAINER) + 1):
            left_out = {key for keys in _PLAINER[:omitted] for key in keys}
            response = self._post({key: value for key, value in request.items() if key not in left_out})
            if response.status_code not in _UNSUITABLE:
                break
        if not response.is_success:
            raise Unavailable(self._refusal(response))
        self._omitted = omitted
        try:
            return str(response.json()["choices"][0]["message"]["content"])
        except (ValueError, LookupError, TypeError):
            raise Unavailable("the endpoint's answer is not a chat completion") from None

    def _post(self, request: dict[str, Any]) -> proxied.Response:
        """Gives up on the endpoint for good if it stays down or turns us away, so that no later question waits."""
        for attempt in range(ATTEMPTS):
            try:
                response = self._http.post(self._url, content=encode(request), headers=self._headers)
            except proxied.FAILURES as error:
                problem = f"the endpoint cannot be reached: {error}"
                asked = None
            else:
                problem = self._refusal(response)
                asked = retry_after(response.headers.get)
                if not is_transient(response.status_code, response.text):
                    if response.status_code in _TURNED_AWAY:
                        break
                    return response
            if attempt + 1 < ATTEMPTS:
                self._sleep(min(pause_after(attempt, _FIRST_PAUSE_SECONDS, asked), _LONGEST_PAUSE_SECONDS))
        self._down = problem
        raise Unavailable(problem)

    def _refusal(self, response: proxied.Response) -> str:
        said = response.text.replace(self._key, "[redacted]") if self._key else response.text
        return f"the endpoint answered {response.status_code}: {said[:200]}"
