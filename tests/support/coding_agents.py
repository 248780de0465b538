"""The pinned coding agents that .ci/agents installs. No test runs one that it finds on PATH."""

import os

import pytest

from tests.support import PATH, ROOT, need

BIN = ROOT / ".tools/agents/node_modules/.bin"
MODELS = {"claude": "claude-sonnet-4-6", "codex": "gpt-5.5", "gemini": "gemini-2.5-pro", "opencode": "any-model"}
CODING_AGENTS = ["claude", "codex", *(pytest.param(name, marks=pytest.mark.slow) for name in ("gemini", "opencode"))]


def pinned(*names, **env):
    """The options of `Project.run` under which these backends are the pinned ones, with no network."""
    for name in set(names) & MODELS.keys():
        need("node")
        if not (BIN / name).exists():
            pytest.skip(f"{name} is not installed; run .ci/agents all")
    return {"env": {"PATH": f"{BIN}{os.pathsep}{PATH}", **env}, "network": False}
