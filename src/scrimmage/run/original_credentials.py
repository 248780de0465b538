"""A regression file may leave its credentials in the test that it came from, and get them back for each run."""

from msgspec.structs import replace

from scrimmage.errors import UsageError
from scrimmage.history.secrets import Secrets
from scrimmage.run.secrets import as_written, credentials_of
from scrimmage.scenario.model import Scenario
from scrimmage.spec import dump, read
from scrimmage.text.encoding import encode

_PREFIX = "original_"
"""Keeps these marks apart from those of a stored run, which are numbered together with the values of `.env`."""


def without_credentials(regression: Scenario) -> Scenario:
    """With marks for those that can be got back."""
    if not credentials_of(regression):
        return regression
    secrets = _of_the_original(regression)
    whole = dump(regression)
    marked = secrets.redacted(whole)
    if marked == whole:
        return regression
    # A short password may also be a word of the path that leads to the original.
    way_back = {"scenario_dir": regression.scenario_dir, "regression_of": regression.regression_of}
    return read(Scenario, marked | way_back)


def with_credentials(regression: Scenario) -> Scenario:
    """Raises `UsageError` if the original no longer has them."""
    if not lacks_credentials(regression):
        return regression
    restored = read(Scenario, _of_the_original(regression).restored(dump(regression)))
    if lacks_credentials(restored):
        raise UsageError(
            f"this test takes its credentials from the test {regression.regression_of} in {regression.folder}, "
            f"which is gone, unreadable or without them: write them in place of each [redacted {_PREFIX}NAME]"
        )
    return restored


def lacks_credentials(regression: Scenario) -> bool:
    return f"[redacted {_PREFIX}".encode() in encode(dump(regression))


def _of_the_original(regression: Scenario) -> Secrets:
    secrets = Secrets()
    original = as_written(replace(regression, name=""))
    if original:
        secrets.add_private((_PREFIX + name, value) for name, value in credentials_of(original))
    return secrets
