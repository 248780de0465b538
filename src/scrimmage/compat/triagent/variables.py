"""The variables that a case mentions. The format's own runner leaves most of them to a shell."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from scrimmage.compat.triagent.draft import Draft
from scrimmage.compat.triagent.shapes import Case, Command
from scrimmage.history.matching import text_in
from scrimmage.scenario.environment import references
from scrimmage.scenario.services import variable_for
from scrimmage.spec import Map, Node, dump, items_of, to_node

_OF_EVERY_RUN = (
    r"HOME|TMPDIR|WORKSPACE|SCENARIO_DIR|PYTHONUNBUFFERED|GIT_CEILING_DIRECTORIES"
    r"|(SCRIMMAGE|OTEL|OPENAI|ANTHROPIC|GEMINI|GOOGLE|AZURE|AWS|GCE|CLOUD_ML|VERTEXAI|OLLAMA|OPENROUTER|LITELLM)_\w+"
    r"|(CLAUDE_CODE|CREWAI)_DISABLE_\w+"
)
"""With those by which clients find the gateway."""
_ALWAYS_SET = r"[A-Z]+|SCENARIO_DIR|SCRIMMAGE_(SEED|REPEAT|ATTEMPT)|\w+_(URL|BASE|HOST|ENDPOINT|API_KEY)"
"""Those among them that need no default."""
_INHERITED = ("PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ")
_AS_IN_A_SHELL = ("setup.environment", "input.command", "teardown.cleanup_files")
_BARE = re.compile(r"\$([A-Za-z_]\w*)")
_WITH_DEFAULT = re.compile(r"\$\{(?P<name>\w+)(?P<colon>:?)-(?P<default>(?:[^{}]|\$\{\w+\})*)\}")
_FOR_A_SHELL = re.compile(r"\$\{[A-Z_][A-Z\d_]*[-:=?+#%/^,][^}]*\}")
_BEFORE_CODE = re.compile(r"-[a-z]*[ce]")
"""As in `bash -lc` and `node -e`, whose code may have variables of its own."""


class Variables:
    """Those that the run will have."""

    def __init__(self, case: Case, draft: Draft) -> None:
        command = case.input.command
        passed = [*_INHERITED, *map(str, items_of(draft.keys.get("pass_env")))]
        self._inherited = {
            name: value for name, value in os.environ.items() if any(fnmatchcase(name, glob) for glob in passed)
        }
        self._values = self._inherited | draft.map("env") | case.setup.environment | (command.env if command else {})
        self._names = set(self._values)
        self._names |= {f"{variable_for(name)}_PORT" for name in draft.map("services")}
        self._names |= {f"WORKSPACE_{variable_for(name)}" for name in draft.map("workspaces")}
        self._names |= set(_kept_by(to_node([draft.keys.get("setup"), draft.keys.get("steps")])))

    def __contains__(self, name: str) -> bool:
        return name in self._names or re.fullmatch(_OF_EVERY_RUN, name) is not None

    def braced(self, case: Case) -> Case:
        """With `${NAME}` for each `$NAME` and `${NAME:-default}` that is set, wherever a shell would fill it in."""
        environment = {name: self._braced(self._chosen(value, name)) for name, value in case.setup.environment.items()}
        # These get no defaults: `${OUT:-/tmp}/*` would remove far too much where OUT is only missing from pass_env.
        cleanup_files = [self._braced(path) for path in case.teardown.cleanup_files]
        command = case.input.command
        if command:
            command = replace(command, env={name: self._chosen(value, name) for name, value in command.env.items()})
        if command and not command.is_for_a_shell:
            args = [
                self._braced(word if _BEFORE_CODE.fullmatch(before) else self._chosen(word))
                for before, word in pairwise([command.name, *command.args])
            ]
            command = replace(command, name=self._braced(self._chosen(command.name)), args=args)
        return replace(
            case,
            setup=replace(case.setup, environment=environment),
            teardown=replace(case.teardown, cleanup_files=cleanup_files),
            input=replace(case.input, command=command),
        )

    def unset_in(self, case: Case, expected: Map) -> Iterator[str]:
        """A warning for each that would reach the program as it is written."""
        for place, texts in _texts_by_place(case, expected).items():
            text = text_in(texts)
            # A file's content may be code, in which a lower-case name is the code's own.
            names = {name for name in references(text) if name.isupper() or not place.endswith("content")}
            names |= {name for name in _BARE.findall(text) if name.isupper() and place in _AS_IN_A_SHELL}
            for name in sorted(name for name in names if name not in self):
                yield f"{name} is not set, so {place} has it as written: add it to setup.environment or pass_env"
            if not place.endswith("content"):  # It may be a script.
                for form in dict.fromkeys(_FOR_A_SHELL.findall(text)):
                    yield f"{form} is not filled in, so {place} has it as written: use a plain ${{NAME}}"

    def _chosen(self, text: str, defined: str = "") -> str:
        """With `${NAME}` or the default for each `${NAME:-default}`. The text is the value of `defined`, if any."""

        def choose(found: re.Match[str]) -> str:
            name = found["name"]
            values = self._inherited if name == defined else self._values
            names = self._inherited if name == defined else self._names
            is_set = name in names or _is_always_set(name)
            counts_as_unset = found["colon"] and values.get(name) == ""
            return f"${{{name}}}" if is_set and not counts_as_unset else found["default"]

        while _WITH_DEFAULT.search(text):  # A default may have one of its own.
            text = _WITH_DEFAULT.sub(choose, text)
        return text

    def _braced(self, text: str) -> str:
        return _BARE.sub(lambda found: f"${{{found[1]}}}" if found[1] in self else found[0], text)


def _is_always_set(name: str) -> bool:
    """Of a provider's variables, a run sets those for its address and its key, and not those for a model."""
    return bool(re.fullmatch(_OF_EVERY_RUN, name) and re.fullmatch(_ALWAYS_SET, name))


def _texts_by_place(case: Case, expected: Map) -> dict[str, Any]:
    """Without shell commands: there, as in the format's own runner, an unset variable is empty."""
    given = case.input
    command = given.command or Command("")
    return {
        "setup.environment": case.setup.environment,
        "setup.state.files": [file.path for file in case.setup.state.files],
        "a file's content": [file.content for file in [*case.setup.state.files, given.file] if file],
        "setup.mocks": [mock.get("response") for mock in case.setup.mocks],
        "input.command": [] if command.is_for_a_shell else [command.name, *command.args],
        "input.command.env": command.env,
        "input.command.stdin": command.stdin,
        "input.task": given.task,
        "input.event": given.event,
        "input.api": given.api and dump(given.api),
        "input.file": given.file and given.file.path,
        "expected.state": list(_under(expected.get("state", Map()), "path", "pidfile")),
        "teardown.cleanup_files": case.teardown.cleanup_files,
    }


def _kept_by(steps: Node) -> Iterator[str]:
    """What the steps in the defaults keep of their replies."""
    for kept in _under(steps, "as"):
        yield from kept if isinstance(kept, Map) else [str(kept)]
    yield from re.findall(r"\(\?P<(\w+)>", text_in(list(_under(steps, "reply"))))


def _under(node: Node, *keys: str) -> Iterator[Node]:
    """The values of these keys, at any depth."""
    if isinstance(node, Map):
        yield from (node[key] for key in keys if key in node)
        for value in node.values():
            yield from _under(value, *keys)
    elif isinstance(node, list):
        for item in node:
            yield from _under(item, *keys)
