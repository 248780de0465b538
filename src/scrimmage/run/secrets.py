"""Finds the values that a run must keep secret."""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_plus

from msgspec.structs import replace

from scrimmage.history.models import vendor
from scrimmage.history.secrets import Secrets
from scrimmage.models.providers import real_keys
from scrimmage.run.environment import passed_secrets
from scrimmage.run.job import Job
from scrimmage.scenario.model import Scenario
from scrimmage.spec import dump, read
from scrimmage.text.decoding import decode_text
from scrimmage.text.encoding import encode

_PRIVATE_NAME = re.compile("PASSWORD|PASSWD|SECRET", re.IGNORECASE)
_TELLING_NAME = re.compile("PASS|PWD|SECRET|KEY|TOKEN(?!S)|CREDENTIAL|AUTH|SALT|_PIN$", re.IGNORECASE)
_WORD_OR_NUMBER = re.compile(r"[A-Za-z]{,12}|[\d.]{,15}")
_MODEL_NAME = re.compile("MODEL(_NAME|_ID)?$", re.IGNORECASE)
_MODEL = re.compile(r"[a-z\d]{1,12}([./:-][a-z\d]{1,12})*")
_URL_PASSWORD = re.compile(r"://[^/:@]*:([^/@]+)@")
_URL_PARAMETER = re.compile(r"[?&#]([^=?&#]+)=([^&#]+)")
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{12}")
_ENV_FILE = re.compile(r"\.env(\.(?!example|sample|template|dist).+)?|.+\.env")
_FOREIGN_FOLDERS = {".git", ".scrimmage", "node_modules", "site-packages", "__pycache__"}


def with_private_values(job: Job, keys: dict[str, str], private: list[tuple[str, str]]) -> Job:
    """A scenario that comes from a stored run has marks where it had private values."""
    if not private:
        return job
    secrets = Secrets(keys)
    secrets.add_private(private)
    stored = dump(job.scenario)
    restored = secrets.restored(stored)
    if restored == stored:
        return job
    return replace(job, scenario=read(Scenario, restored))


def find_secrets(job: Job) -> dict[str, str]:
    """The keys, whose sighting fails a run."""
    return passed_secrets(job.scenario) | real_keys(job.scenario.models)


def find_private(job: Job, keys: dict[str, str]) -> list[tuple[str, str]]:
    """The names and values whose sighting is a warning."""
    passed = [name for glob in job.scenario.pass_env for name in sorted(os.environ) if fnmatchcase(name, glob)]
    found = [(name, os.environ[name]) for name in passed if _PRIVATE_NAME.search(name)]
    found += [pair for file in _env_files(job) for pair in _read_env(file)]
    parts = [(name, *part) for name, value in [*found, *keys.items()] for part in _parts(name, value)]
    if not found and not parts:
        return []
    scenario = dump(job.scenario)
    # What a test only looks for in the team's text is no setting of the test.
    settings = encode({key: value for key, value in scenario.items() if key not in ("expected", "rules")})
    private = [(name, value) for name, value in found if not _is_setting(name, value, settings)]
    return private + [(name, value) for name, field, value in parts if not _is_setting(field, value, settings)]


def _parts(name: str, value: str) -> Iterator[tuple[str, str]]:
    """What a client may take out of a URL or of JSON and show alone, each with the name that it has in there."""
    for password in _URL_PASSWORD.findall(value):
        yield name, password
        yield name, unquote(password)
    for field, text in _fields(name, value):
        if _TELLING_NAME.search(field) or _RANDOM.search(text):
            yield field, text
        yield from _parts(field, text)


def _fields(name: str, value: str) -> Iterator[tuple[str, str]]:
    if value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            yield from _texts(name, json.loads(value, strict=False, parse_int=str))
    elif "://" in value:
        for field, text in _URL_PARAMETER.findall(value):
            yield from ((field, form) for form in dict.fromkeys([text, unquote_plus(text)]))


def _texts(name: str, data: Any) -> Iterator[tuple[str, str]]:
    if isinstance(data, str):
        yield name, data.encode(errors="replace").decode()  # JSON can spell half a surrogate pair.
    elif isinstance(data, dict):
        for field, item in data.items():
            yield from _texts(field, item)
    elif isinstance(data, list):
        for item in data:
            yield from _texts(name, item)


def _is_setting(name: str, value: str, scenario: bytes) -> bool:
    """Whether it is like `production` or a model's name: no secret, and needed to read a stored run."""
    plain = bool(_WORD_OR_NUMBER.fullmatch(value))
    written = encode(value)[1:-1] in scenario
    if _TELLING_NAME.search(name):
        return plain and written  # Such as POSTGRES_PASSWORD=postgres beside a service called postgres.
    model = _MODEL_NAME.search(name) or (_MODEL.fullmatch(value) and vendor(value))
    return plain or written or bool(model)


def _env_files(job: Job) -> Iterator[Path]:
    scenario = job.scenario
    yield scenario.folder / ".env"  # It is not copied, but load_dotenv() finds it beside the team's program.
    for workspace in filter(None, [job.carry or scenario.workspace, *scenario.workspaces.values()]):
        for folder, children, files in os.walk(scenario.folder / workspace):
            children[:] = sorted(set(children) - _FOREIGN_FOLDERS)
            yield from (Path(folder, name) for name in sorted(filter(_ENV_FILE.fullmatch, files)))


def _read_env(file: Path) -> Iterator[tuple[str, str]]:
    with suppress(OSError):  # What cannot be read here cannot be copied either.
        if file.is_file():
            from dotenv.parser import parse_stream

            for binding in parse_stream(io.StringIO(decode_text(file.read_bytes(), "replace"))):
                if binding.key and binding.value:
                    yield binding.key, binding.value
