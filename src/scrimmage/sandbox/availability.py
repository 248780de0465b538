"""Whether this machine can make a sandbox."""

import subprocess
from functools import cache

from scrimmage.errors import UsageError
from scrimmage.sandbox import bubblewrap


@cache
def sandbox_problem() -> str | None:
    """Why no sandbox can be made here, or None if one can."""
    try:
        trial = subprocess.run(bubblewrap.trial(), stdin=subprocess.DEVNULL, capture_output=True, env={}, timeout=30)
    except (UsageError, OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return str(bubblewrap.unavailable(trial.stderr)) if trial.returncode else None
