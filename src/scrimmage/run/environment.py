"""The team's environment. It is computed once, before anything starts."""

import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, asynccontextmanager
from fnmatch import fnmatchcase

from scrimmage.models.providers import key_variable, own_url, real_keys
from scrimmage.models.variables import beside_own, client_variables
from scrimmage.run.job import Job
from scrimmage.sandbox.scratch import Scratch
from scrimmage.scenario.agents import token_variable
from scrimmage.scenario.environment import expand, resolve
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.services import variable_for
from scrimmage.stack.workspaces import Folders

_INHERITED = ("PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ")
_CLOUD_LOGINS = {
    "bedrock": ("AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE"),
    "vertex": ("GOOGLE_APPLICATION_CREDENTIALS",),
}
_SECRET_ENDINGS = ("KEY", "TOKEN", "SECRET")


def team_environment(
    job: Job,
    scratch: Scratch,
    folders: Folders,
    url: str,
    ports: Mapping[str, int],
    tokens: Mapping[str, str],
    dotenv: Mapping[str, str],
) -> dict[str, str]:
    """Each layer wins over those before it. `ports` are by variable, and `tokens` by agent."""
    scenario = job.scenario
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    env |= passed_variables(scenario)
    if scenario.models.mode != "direct":
        ours = client_variables(url, scenario.models.providers, without=_left_alone(scenario))
        env |= beside_own(ours, passed=env, named={**dotenv, **env, **scenario.env})
    env |= _of_the_run(job, scratch, url)
    if "OTEL_EXPORTER_OTLP_ENDPOINT" not in env | scenario.env:  # The scenario may name a collector of its own.
        env["OTEL_EXPORTER_OTLP_ENDPOINT"] = url
        env.setdefault("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf")

    assigned = {variable: str(port) for variable, port in ports.items()}
    assigned |= {f"WORKSPACE_{variable_for(name)}": str(folders[name]) for name in scenario.workspaces}
    if tokens:
        assigned |= _of_the_board(scenario, url, tokens)
    env |= assigned  # The scenario's `env` may mention these, and cannot change them.

    own = [name for name in scenario.env if name not in assigned]
    for name in own:
        env[name] = expand(scenario.env[name], env)  # In turn, so that `PATH: bin:${PATH}` extends the one before.
    resolve(own, env)
    return env


@asynccontextmanager
async def service_ports(scenario: Scenario) -> AsyncIterator[dict[str, int]]:
    """A free port for each service that the scenario gives none, by its variable. No other run gets one meanwhile."""
    ports = {}
    with ExitStack() as claims:
        for name in scenario.services:
            from scrimmage.sandbox.ports import claim_port

            variable = f"{variable_for(name)}_PORT"
            if variable not in scenario.env:
                ports[variable] = claim_port(claims)
        yield ports


def board_tokens(scenario: Scenario) -> dict[str, str]:
    """A token for each agent that the user's own programs play. Those on the roster get theirs from the board."""
    if not (scenario.board or scenario.roster):
        return {}
    from scrimmage.roster.board.members import MAIN

    played = [name for name, agent in scenario.members.items() if not agent.backend]
    return {name: os.urandom(16).hex() for name in [*played, MAIN]}


def passed_secrets(scenario: Scenario) -> dict[str, str]:
    return {name: value for name, value in passed_variables(scenario).items() if name.upper().endswith(_SECRET_ENDINGS)}


def passed_variables(scenario: Scenario) -> dict[str, str]:
    """Those of the user's own that `pass_env` lets through."""
    names = sorted(os.environ)
    return {name: os.environ[name] for glob in scenario.pass_env for name in names if fnmatchcase(name, glob)}


def _left_alone(scenario: Scenario) -> list[str]:
    """The providers whose variables could only do harm."""
    providers = []
    if scenario.models.is_live and not own_url(scenario.models, "azure"):  # A program might prefer it, in vain.
        providers.append("azure")
    if scenario.models.is_live:
        providers += [cloud for cloud in _CLOUD_LOGINS if _only_the_team_can_reach(cloud, scenario)]
    commands = [scenario.run, *scenario.setup, *scenario.steps, *scenario.services.values()]
    if "ollama" in scenario.services or re.search(r"ollama\W+serve", str(commands)):  # It listens at OLLAMA_HOST.
        providers.append("ollama")
    return providers


def _only_the_team_can_reach(cloud: str, scenario: Scenario) -> bool:
    """The gateway cannot log in to a cloud, and the team has been given what it takes."""
    models = scenario.models
    if own_url(models, cloud) or key_variable(models, cloud) in real_keys(models):
        return False
    given = passed_variables(scenario) | scenario.env
    return any(name in given for name in _CLOUD_LOGINS[cloud])


def _of_the_run(job: Job, scratch: Scratch, url: str) -> dict[str, str]:
    variables = {
        "HOME": str(scratch.home),
        "TMPDIR": str(scratch.tmp),
        "PYTHONUNBUFFERED": "1",
        "SCRIMMAGE_URL": url,
        "SCENARIO_DIR": job.scenario.scenario_dir,
        "WORKSPACE": str(scratch.workspace),
        "SCRIMMAGE_SEED": str(job.seed),
        "SCRIMMAGE_REPEAT": str(job.repeat),
        "SCRIMMAGE_ATTEMPT": str(job.attempt),
    }
    if _is_in_repository(str(scratch.root)):
        variables["GIT_CEILING_DIRECTORIES"] = str(scratch.root.parent)  # Or git would climb out to that repository.
    return variables


def _is_in_repository(path: str) -> bool:
    while path:
        path = path.rpartition("/")[0]
        if os.path.exists(f"{path}/.git"):
            return True
    return False


def _of_the_board(scenario: Scenario, url: str, tokens: Mapping[str, str]) -> dict[str, str]:
    from scrimmage.roster.board.http import PATH
    from scrimmage.roster.board.members import MAIN

    by_agent = {token_variable(name): token for name, token in tokens.items() if name in scenario.members}
    return {"SCRIMMAGE_BOARD": url + PATH, "SCRIMMAGE_TOKEN": tokens[MAIN], **by_agent}
