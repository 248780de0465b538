"""What is known of one coding agent's CLI. It is started for each turn, and resumed by its session's id."""

import os
import shlex
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from scrimmage.coding_agents.home import Home, SetupError
from scrimmage.coding_agents.settings import Settings, merged
from scrimmage.coding_agents.turn import Note, Turn
from scrimmage.text.decoding import decode_text


class Setup(Struct, frozen=True, kw_only=True):
    """What one agent is to be."""

    name: str
    system: str
    """It gets this on top of its own system prompt."""
    model: str | None
    base_url: str | None
    """As for OpenAI's clients, so most often ending in /v1. With none, it asks its own provider."""
    env: Mapping[str, str]
    folder: Path
    """For its files, and for no other agent's."""
    users_home: bool = False
    """Whether HOME is the user's own, whose settings are not to be written to. Otherwise it is `folder`."""
    unattended: bool = True
    """Whether all its tools run without asking. Otherwise its own permissions hold."""
    retries: int | None = None
    """Of a model request that failed, in place of its own number."""
    args: list[str] = []
    settings: Settings = {}
    plugins: list[Path] = []
    servers: dict[str, Settings] = {}
    """MCP servers, in the form of .mcp.json."""
    server_seconds: float = 30
    """For an MCP server to start."""


class Driver(ABC):
    program: ClassVar[str]
    package: ClassVar[str]
    """Its name on npm."""
    tested: ClassVar[str]
    """The version that the test suite runs."""
    quiet: ClassVar[dict[str, str]] = {}
    """The variables that turn off its telemetry and updates, where its files do not."""
    url_variable: ClassVar[str] = "OPENAI_BASE_URL"
    key_variable: ClassVar[str] = "OPENAI_API_KEY"
    command_marks: ClassVar[tuple[str, ...]] = ()
    """It takes a prompt that starts with one of these for a command to itself."""

    def __init__(self, setup: Setup) -> None:
        """Raises SetupError."""
        self.setup = setup
        self.home = Home(setup.folder)
        self.env = self.quiet | dict(setup.env)
        """The program's whole environment."""
        self.configure()

    @abstractmethod
    def configure(self) -> None:
        """Writes its files, and adds to `env`."""

    @abstractmethod
    def arguments(self, session: str | None) -> list[str]:
        """For one turn, with the prompt on stdin."""

    @staticmethod
    @abstractmethod
    def read(event: dict[str, Any]) -> Iterator[Note]: ...

    def read_stderr(self, line: str) -> Iterator[Note]:
        if self.setup.args and line.startswith(("Usage:", "Options:")):
            yield Note("cause", f"it does not take the args {shlex.join(self.setup.args)}")

    def as_text(self, prompt: str) -> str:
        """The prompt in a form that goes to the model, whatever it starts with."""
        if prompt.lstrip().startswith(self.command_marks):
            return f"My message:\n\n{prompt}"
        return prompt

    def new_turn(self) -> Turn:
        return Turn(self.program, self.read, self.read_stderr)

    @classmethod
    def find(cls, program: str, env: Mapping[str, str], start: Path = Path()) -> str:
        """Where the program is: on PATH, or at a path that begins at `start`."""
        if os.sep in program:
            found = shutil.which(start / program)
            where = "an executable file"
        else:
            found = shutil.which(program, path=env.get("PATH"))
            where = "on PATH"
        if not found:
            raise SetupError(f"{program} is not {where}; npm install {cls.package}@{cls.tested} provides it")
        return os.path.abspath(found)

    def settings(self, ours: Settings, path: str = "", parse: Callable[[str], Any] = str) -> Settings:
        """The user's own file at `path`, if the folder has it, then ours, then those of the setup."""
        own = {}
        file = self.home.path / path
        if path and file.is_file():
            try:
                own = dict(parse(decode_text(file.read_bytes())))
            except (ValueError, TypeError) as error:
                raise SetupError(f"~/{path} cannot be read: {error}") from None
        return merged(own, ours, self.setup.settings)
