"""The pinned coding agents that .ci/agents installs. No test runs one that it finds on PATH."""

import os
from datetime import UTC, datetime

import pytest

from tests.support import PATH, ROOT, need

BIN = ROOT / ".tools/agents/node_modules/.bin"
MODELS = {"claude": "claude-sonnet-4-6", "codex": "gpt-5.5", "gemini": "gemini-2.5-pro", "opencode": "any-model"}
CODING_AGENTS = ["claude", "codex", *(pytest.param(name, marks=pytest.mark.slow) for name in ("gemini", "opencode"))]


def zone_at_noon():
    """Coding agents add a message to the conversation when the date changes, so their tests stay clear of midnight."""
    return f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"


def zones_a_day_apart():
    """Two zones that never have the same date, and where it is not within an hour of midnight."""
    return ("Etc/GMT+10", "Etc/GMT-14") if datetime.now(UTC).hour in (11, 12) else ("Etc/GMT+12", "Etc/GMT-12")


def pinned(*names, **env):
    """The options of `Project.run` under which these backends are the pinned ones, with no network."""
    for name in set(names) & MODELS.keys():
        need("node")
        if not (BIN / name).exists():
            pytest.skip(f"{name} is not installed; run .ci/agents all")
    return {"env": {"PATH": f"{BIN}{os.pathsep}{PATH}", "TZ": zone_at_noon(), **env}, "network": False}
