"""When a test runs, and when it runs again."""

import time
from typing import Annotated, Literal

from scrimmage.spec import Context, Count, Duration, Invalid, Parse, Spec

Condition = Literal[
    "timeout", "transient_error", "exit_code_mismatch", "output_mismatch", "state_mismatch", "setup_failure"
]


def _timestamp(date: str) -> float:
    from scrimmage.text.times import parse_iso  # Few scenarios have a date.

    return parse_iso(date).timestamp()


def _date(text: str, context: Context) -> str:
    try:
        _timestamp(text)
    except ValueError:
        raise Invalid(f'"{text}" is not a date', "write YEAR-MONTH-DAY, as in 2030-01-31") from None
    return text


class Skip(Spec, frozen=True):
    """Why a test is not run. A bare value is the reason, or true or false."""

    shorthand = "reason"

    reason: str | bool = True
    enabled: bool = True
    until: Annotated[str, Parse(_date, {"type": "string"})] | None = None
    """The date, in UTC, from which the test runs again."""

    def why(self) -> str | None:
        """The reason to skip the test today; None if it runs."""
        spelt = str(self.reason).lower()
        if not self.enabled or spelt in ("false", "no", "off"):
            return None
        if self.until and time.time() >= _timestamp(self.until):
            return None
        reason = "marked skip" if spelt in ("true", "yes", "on", "") else str(self.reason)
        return f"{reason} (until {self.until})" if self.until else reason


class Backoff(Spec, frozen=True):
    """How long to wait before the next attempt. A bare value is `base_seconds`."""

    shorthand = "base_seconds"

    type: Literal["fixed", "linear", "exponential"] = "exponential"
    """The wait after attempt N is base, base × N, or base to the power of N."""
    base_seconds: Duration = 2
    max_seconds: Duration = 60
    """The limit of an exponential wait."""

    def wait(self, attempt: int) -> float:
        if self.type == "fixed":
            return self.base_seconds
        if self.type == "linear":
            return self.base_seconds * attempt
        try:
            return min(float(self.base_seconds) ** attempt, self.max_seconds)
        except OverflowError:
            return self.max_seconds


class Retry(Spec, frozen=True):
    """When a test gets another attempt. One that passes only then is marked flaky. A bare number is `max_attempts`."""

    shorthand = "max_attempts"

    max_attempts: Count = 3
    backoff: Backoff = Backoff()
    on_conditions: list[Condition] | None = None
    """Unless said: timeout, transient_error and setup_failure. A broken rule is never retried."""
    reset_state: bool = True
    """With false, an attempt starts in the workspace that the one before it left."""

    @property
    def conditions(self) -> list[Condition]:
        return ["timeout", "transient_error", "setup_failure"] if self.on_conditions is None else self.on_conditions
