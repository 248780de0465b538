"""Pydantic's deferred schemas. The providers' clients build them at first use, which is a third of a warm run."""

from __future__ import annotations

import sys

from .steps import namespace_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any


def built() -> list[tuple[str, str]]:
    """The deferred models that have been used by now, each as its module and its name."""
    base = getattr(sys.modules.get("pydantic.main"), "BaseModel", None)
    models: list[Any] = [base] if hasattr(base, "model_config") else []
    for model in models:
        models += type.__subclasses__(model)
    used = [
        model for model in models if model.model_config.get("defer_build") and vars(model).get("__pydantic_complete__")
    ]
    return list(dict.fromkeys((model.__module__, model.__qualname__) for model in used))


def builders(names: Iterable[tuple[str, str]]) -> list[Callable[[], object]]:
    """For those of the models that are loaded here, and so are not the user's."""
    models = [(namespace_of(sys.modules.get(module)) or {}).get(name) for module, name in names]
    return [model.model_rebuild for model in models if isinstance(model, type) and hasattr(model, "model_rebuild")]
