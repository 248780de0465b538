"""Which tools a role may call. The board enforces this, and `roles_respected` judges by it."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from msgspec import Struct

_BUILDING = ("claim_task", "submit_task", "release_task")
_LEADING = ("assign_task", "request_review", "claim_done", "spawn_agent", "remove_agent", "protect_agent")

TEMPLATES = {
    "planner": (*_BUILDING, "review_task"),
    "builder": (*_LEADING, "review_task"),
    "reviewer": (*_BUILDING, *_LEADING, "create_task", "write_document"),
}
"""What each built-in role is denied."""

# Each coding agent has its own names for these, and one role must serve them all.
_NEUTRAL = dict.fromkeys(("Bash", "bash", "exec_command", "run_shell_command", "run_in_workspace"), "shell")
_NEUTRAL |= dict.fromkeys(("Write", "write", "apply_patch"), "write_file")


class Permissions(Struct, frozen=True):
    """Names or globs. Deny wins."""

    allow: tuple[str, ...] = ("*",)
    deny: tuple[str, ...] = ()

    def permits(self, tool: str) -> bool:
        return _fits(tool, self.allow) and not _fits(tool, self.deny)


@cache
def _fits(tool: str, globs: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, glob) for name in (tool, _NEUTRAL.get(tool, tool)) for glob in globs)


def template_of(role: str | None, roles: Mapping[str, Mapping[str, Any]]) -> str | None:
    """The built-in role that a role starts from. `roles` is the scenario's, as plain data."""
    own = roles.get(role or "")
    if own and own.get("extends"):
        return str(own["extends"])
    if role in TEMPLATES:
        return role
    if own is not None and own.get("allow") is None:
        return "builder"
    return None


def permissions(role: str | None, roles: Mapping[str, Mapping[str, Any]]) -> Permissions:
    """A role that is neither built in nor declared is only a label, and forbids nothing."""
    own = roles.get(role or "", {})
    inherited = TEMPLATES.get(template_of(role, roles) or "", ())
    deny = (*inherited, *own.get("deny", ()))
    if own.get("allow") is None:
        return Permissions(deny=deny)
    return Permissions(tuple(own["allow"]), deny)
