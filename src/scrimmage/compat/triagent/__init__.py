"""Tri-agent case files, translated into scenarios. docs/reference/compat.md says what becomes of each key."""

from scrimmage.compat.triagent.translation import translate

__all__ = ["translate"]
