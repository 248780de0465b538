"""What the model answers."""

from typing import Any, Literal

from scrimmage.spec import Spec

Script = Any


class Models(Spec, frozen=True):
    """Where replies come from."""

    shorthand = "mode"

    mode: Literal["script", "live", "record", "replay", "direct"] = "script"
