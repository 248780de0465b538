"""Finds the values that a run must keep secret."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from scrimmage.history.secrets import MIN_LENGTH, Secrets
from scrimmage.models.providers import real_keys
from scrimmage.run.environment import passed_secrets, passed_variables
from scrimmage.run.job import Job
from scrimmage.scenario.environment import expand
from scrimmage.scenario.model import Scenario
from scrimmage.spec import dump, read
from scrimmage.text.decoding import decode_text

_PRIVATE_NAME = "(?i)PASSWORD|PASSWD|SECRET"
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


def read_dotenv(job: Job) -> list[tuple[str, str]]:
    """The names and values in the team's `.env` files."""
    return [pair for file in _env_files(job) for pair in _read_env(file)]


def find_private(job: Job, keys: dict[str, str], dotenv: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The names and values whose sighting is a warning."""
    passed = passed_variables(job.scenario)
    found = [(name, value) for name, value in passed.items() if re.search(_PRIVATE_NAME, name)]
    found += dotenv
    if not found and not keys:
        return []
    from scrimmage.run.private_values import private_among

    return private_among(found, keys, job.scenario)


def find_credentials(job: Job) -> list[tuple[str, str]]:
    """The names and values of the credentials that the scenario sets through `env`, or in a Redis URL."""
    scenario = job.scenario
    if _has_marks(scenario):
        scenario = as_written(scenario) or scenario
    return credentials_of(scenario)


def credentials_of(scenario: Scenario) -> list[tuple[str, str]]:
    values = list(_env_values(scenario))
    if not values:
        return []
    from scrimmage.run.private_values import credentials_among

    return credentials_among(values, scenario)


def forbids_credentials(scenario: Scenario) -> bool:
    """Whether the sighting of one from `env` fails the run. The test's author wrote it down, and may not mind."""
    asked = scenario.names_rule("no_secrets") or "no_secrets" in scenario.expectations.violates
    return asked or (scenario.strict and not scenario.regression_of)


def _env_values(scenario: Scenario) -> Iterator[tuple[str, str]]:
    """Those of the scenario, its services, its agents and its steps, with the variables that are known by now."""
    known = passed_variables(scenario)
    for name, value in scenario.env.items():
        known[name] = expand(value, known)
    envs = [{name: known[name] for name in scenario.env}]
    envs += [service.env for service in scenario.services.values()]
    envs += [agent.env for agent in scenario.agents.values()]
    steps = scenario.every_step
    envs += [step.env for step in steps]
    urls = [source.redis for source in scenario.events] + [step.redis.url for step in steps if step.redis]
    envs += [{"REDIS_URL": url} for url in urls if url]
    for env in envs:
        yield from ((name, value) for name, value in expand(env, known).items() if len(value) >= MIN_LENGTH)


def _has_marks(scenario: Scenario) -> bool:
    return any("[redacted " in value for _, value in _env_values(scenario))


def as_written(stored: Scenario) -> Scenario | None:
    """A stored scenario has marks for its credentials. Only its own file has the values, or the one it came from."""
    from scrimmage.scenario.load import load_readable

    tests, _ = load_readable([stored.folder])
    scenarios = [test.scenario for test in tests]
    namesakes = [scenario for scenario in scenarios if scenario.name == stored.name]
    originals = [scenario for scenario in scenarios if scenario.id == stored.regression_of]
    return next((scenario for scenario in namesakes + originals if not _has_marks(scenario)), None)


def _env_files(job: Job) -> Iterator[str]:
    scenario = job.scenario
    yield f"{scenario.scenario_dir}/.env"  # It is not copied, but load_dotenv() finds it beside the team's program.
    for workspace in filter(None, [job.carry or scenario.workspace, *scenario.workspaces.values()]):
        for folder, children, files in os.walk(scenario.folder / workspace):
            children[:] = sorted(set(children) - _FOREIGN_FOLDERS)
            yield from (f"{folder}/{name}" for name in sorted(filter(_ENV_FILE.fullmatch, files)))


def _read_env(file: str) -> Iterator[tuple[str, str]]:
    with suppress(OSError):  # What cannot be read here cannot be copied either.
        if os.path.isfile(file):
            from dotenv.parser import parse_stream

            for binding in parse_stream(io.StringIO(decode_text(Path(file).read_bytes(), "replace"))):
                if binding.key and binding.value:
                    yield binding.key, binding.value
