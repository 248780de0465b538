"""Skills: folders with a SKILL.md, which a model opens only when it needs one."""

import re
from pathlib import Path
from typing import NamedTuple

from scrimmage.agent.records import AgentError, Args
from scrimmage.agent.tools import Tool, ToolError, schema
from scrimmage.agent.workspace import read_inside
from scrimmage.text.decoding import decode_text


class _Skill(NamedTuple):
    name: str
    description: str
    instructions: str
    folder: Path


def skill_tools(*folders: str | Path) -> list[Tool]:
    """`list_skills`, `view_skill` and `read_skill_file`, for the skills in or under these folders."""
    skills: dict[str, _Skill] = {}
    for folder in folders:
        files = sorted(file for file in Path(folder).glob("**/*") if file.name.lower() == "skill.md")
        if not files:
            raise AgentError(f"{folder} holds no SKILL.md")
        for skill in map(_load, files):
            other = skills.setdefault(skill.name, skill)
            if other.folder != skill.folder:
                raise AgentError(f"two skills are called {skill.name}: {other.folder} and {skill.folder}")

    def find(args: Args) -> _Skill:
        if args["name"] not in skills:
            raise ToolError(f"no skill is called {args['name']}; there are {', '.join(skills)}")
        return skills[args["name"]]

    return [
        Tool(
            "list_skills",
            lambda args: {skill.name: skill.description for skill in skills.values()},
            "List the skills, each with what it is for.",
        ),
        Tool(
            "view_skill",
            lambda args: find(args).instructions,
            "Read a skill's instructions.",
            schema({"name": "string"}),
        ),
        Tool(
            "read_skill_file",
            lambda args: read_inside(find(args).folder, args["path"]),
            "Read a file that a skill's instructions name.",
            schema({"name": "string", "path": "string"}),
        ),
    ]


def _load(file: Path) -> _Skill:
    import yaml  # Slow to import, and most agents have no skills.

    try:
        parts = re.match(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", decode_text(file.read_bytes()), re.S | re.M)
        front = parts and yaml.load(parts[1], yaml.BaseLoader)  # Every value stays text.
    except (OSError, UnicodeDecodeError, yaml.YAMLError) as error:
        raise AgentError(f"{file} cannot be read: {error}") from None
    if not parts or not isinstance(front, dict) or not front.get("description"):
        raise AgentError(f"{file} must start with front matter between --- lines that holds a description")
    folder = file.parent.resolve()
    return _Skill(str(front.get("name") or folder.name), str(front["description"]), parts[2].strip(), folder)
