"""Finds the values that a run must keep secret."""

from scrimmage.gateway.providers import real_keys
from scrimmage.run.environment import passed_secrets
from scrimmage.run.job import Job


def find_secrets(job: Job) -> dict[str, str]:
    return passed_secrets(job.scenario) | real_keys(job.scenario.models)
