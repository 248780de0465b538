"""`workspace_parts`: what of a workspace is not copied."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Literal

Part = Literal["copy", "link", "skip"]
Parts = Mapping[str, Part]
"""By a glob for the path from the workspace's top. The first that fits counts, and `*` stops at a slash."""


def part_of(name: str, parts: Parts) -> Part:
    """What lies in a folder that is not copied shares its lot."""
    steps = name.split("/")
    globs = [(glob.strip("/").split("/"), part) for glob, part in parts.items()]
    for depth in range(1, len(steps) + 1):
        fitting = (part for glob, part in globs if len(glob) == depth and all(map(fnmatchcase, steps, glob)))
        part: Part = next(fitting, "copy")
        if part != "copy":
            return part
    return "copy"
