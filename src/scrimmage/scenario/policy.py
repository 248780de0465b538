"""When a test runs, and when it runs again."""

from scrimmage.spec import Count, Spec


class Skip(Spec, frozen=True):
    """Why a test is not run."""

    reason: str = ""


class Retry(Spec, frozen=True):
    """When a test gets another attempt."""

    max_attempts: Count = 1
