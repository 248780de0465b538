"""The variables that a team gets, and the values that are secret."""

import os
from fnmatch import fnmatchcase

from scrimmage.run.job import Job
from scrimmage.sandbox.scratch import Scratch
from scrimmage.scenario.environment import expand, resolve
from scrimmage.scenario.model import Scenario

_INHERITED = ("PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ")
_SECRET_ENDINGS = ("KEY", "TOKEN", "SECRET")


def team_environment(job: Job, scratch: Scratch, url: str, providers: dict[str, str]) -> dict[str, str]:
    """`providers` point model clients at the gateway. `pass_env` cannot undo them, so no real key reaches the team."""
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | _passed(job.scenario)
    env |= providers | {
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
    if any(os.path.exists(folder / ".git") for folder in scratch.root.parents):
        env["GIT_CEILING_DIRECTORIES"] = str(scratch.root.parent)  # Or git would climb out to that repository.
    for name, value in job.scenario.env.items():
        env[name] = expand(value, env)  # In turn, so that `PATH: bin:${PATH}` extends the PATH that was there.
    resolve(job.scenario.env, env)
    return env


def passed_secrets(scenario: Scenario) -> dict[str, str]:
    return {name: value for name, value in _passed(scenario).items() if name.upper().endswith(_SECRET_ENDINGS)}


def _passed(scenario: Scenario) -> dict[str, str]:
    return {name: os.environ[name] for glob in scenario.pass_env for name in os.environ if fnmatchcase(name, glob)}
