"""From a tri-agent case to a scenario's keys, with a warning for all that cannot be honoured."""

import re
import shlex
from pathlib import Path
from typing import Any

from msgspec import UNSET

from scrimmage.compat.triagent.draft import Draft
from scrimmage.compat.triagent.expected import translate_expected
from scrimmage.compat.triagent.files import Files
from scrimmage.compat.triagent.mocks import add_mocks
from scrimmage.compat.triagent.phases import setup_steps, teardown_steps, warn_if_reckless
from scrimmage.compat.triagent.shapes import Api, Case, Command
from scrimmage.compat.triagent.variables import Variables
from scrimmage.scenario.cases import merge
from scrimmage.scenario.services import variable_for
from scrimmage.spec import Map, Node, read, to_data, to_node
from scrimmage.text.json_text import as_json

_TIMED_OUT = 124
_OWN_KEYS = ("input", "setup", "teardown", "timeout")
_SHELL_OPERATOR = re.compile(r"\|\|?|&&?|;|<|\d?>>?(&\d|/\S+)?")


def translate(document: Map, defaults: Map | None, folder: Path) -> tuple[Map, list[str]]:
    """The scenario, with the defaults merged in, and its warnings. Raises `SpecError`."""
    own = {key: value for key, value in document.items() if key in _OWN_KEYS}
    rest = to_node({key: value for key, value in document.items() if key not in _OWN_KEYS}, document.mark)
    scenario = merge(defaults, rest)
    assert isinstance(scenario, Map)
    draft = Draft(scenario)
    inputs = folder / str(scenario.get("scenario_dir", "."))
    _Translation(read(Case, to_node(own, document.mark)), draft, inputs).apply(document)
    translated = to_node(draft.keys, document.mark)
    assert isinstance(translated, Map)
    return translated, draft.warnings + draft.obstacles


class _Translation:
    def __init__(self, case: Case, draft: Draft, folder: Path) -> None:
        self.variables = Variables(case, draft)
        self.case = self.variables.braced(case)
        self.draft = draft
        self.files = Files(self.case, draft, folder)
        self.expected = Map()
        expected = draft.keys.get("expected")
        if isinstance(expected, Map):
            self.expected = translate_expected(expected, draft.warn)
            draft.keys["expected"] = self.expected

    def apply(self, document: Map) -> None:
        case = self.case
        draft = self.draft
        env = draft.map("env")
        env |= case.setup.environment
        if case.input.command:
            env |= case.input.command.env
        draft.add("setup", self.files.of_setup())
        add_mocks(case.setup.mocks, draft)
        draft.add("setup", setup_steps(case, document.get("setup"), draft))
        draft.add("steps", self.input())
        if draft.keys["setup"] or draft.keys.get("services"):
            draft.keys.setdefault("setup_timeout", case.setup_limit)
        draft.add("teardown", teardown_steps(case, document.get("teardown"), draft))
        skip = draft.keys.get("skip")
        if isinstance(skip, Map):
            draft.keys["skip"] = to_node({"enabled": False, **skip}, skip.mark)
        self.agents()
        draft.warnings += self.variables.unset_in(case, self.expected)
        if draft.obstacles:
            # Nothing is touched then, so there is nothing to tear down or to try again.
            complain = ["sh", "-c", 'printf "%s\\n" "$@" >&2; exit 1', "sh", *draft.obstacles]
            draft.keys |= {"setup": {"name": "what this case needs", "run": complain}, "teardown": [], "retry": None}
            draft.keys["steps"] = "true"

    def input(self) -> list[Any]:
        given = self.case.input
        scenario = self.draft.keys
        limit = self.case.timeout.execution
        scenario["timeout"] = limit
        for kind in ("task", "event", "api", "file"):
            if kind != given.type and getattr(given, kind) is not None:
                self.draft.warn(f"input.{kind} is not used, since input.type is {given.type}")
        steps: list[Any] = []
        if command := given.command:
            limit = min(limit, command.timeout or limit)
            self.run(command, limit)
            if command.stdin is not None:
                steps.append({"stdin": command.stdin.removesuffix("\n")})
        if given.type in ("task", "event"):
            if "run" in scenario:
                steps.append({"stdin": as_json(getattr(given, given.type))})
            else:
                self.draft.obstacles.append(
                    f"no program takes the {given.type}: add input.command, or run in scrimmage.yaml"
                )
        elif given.type == "api" and given.api:
            if not given.command:
                scenario.pop("run", None)
            steps.append(self.request(given.api, limit))
        elif given.type == "file" and given.file:
            # A program must find the file when it starts; a service must see it arrive.
            if "run" in scenario:
                self.draft.add("setup", [self.files.write(given.file)])
            else:
                steps.append(self.files.write(given.file))
        if "run" not in scenario:
            self.without_program()
        return steps

    def run(self, command: Command, limit: float) -> None:
        """Sets the scenario's `run` and `timeout`."""
        words = [command.name, *command.args]
        self.draft.keys["timeout"] = limit
        if "exit_code" in self.expected and to_data(self.expected["exit_code"]) == _TIMED_OUT:
            # The case expects the exit code of timeout(1), so that must end the command before the run ends.
            words = ["timeout", f"{limit:g}", *words]
            self.draft.keys["timeout"] = limit + self.case.timeout.setup
        if command.is_script:
            # A script stays a shell string, into which no variable is ever spliced.
            self.draft.keys["run"] = f"exec {shlex.join(words)}"
        elif len(words) == 1 and " " in command.name:
            self.draft.keys["run"] = command.name
        else:
            self.draft.keys["run"] = words
            for word in filter(_SHELL_OPERATOR.fullmatch, command.args):
                self.draft.warn(f"the argument {word} reaches the program as it is: for a shell, use bash with -c")
        warn_if_reckless(" ".join(words), self.draft)

    def request(self, api: Api, timeout: float) -> Any:
        url = api.endpoint
        if url.startswith("/") or not re.match(r"https?://|\$\{", url, re.IGNORECASE):
            names = [service.name for service in self.case.setup.services] or list(self.draft.map("services"))
            if not names:
                self.draft.obstacles.append(f"no service answers {url}: add one to services in scrimmage.yaml")
            service = variable_for(next(iter(names), "daemon"))
            url = f"http://127.0.0.1:${{{service}_PORT}}/{url.lstrip('/')}"
        http: dict[str, Any] = {api.method: url, "headers": api.headers, "query": api.query}
        if isinstance(api.body, str):
            http["body"] = api.body
        elif api.body is not UNSET:
            http["json"] = api.body
        step = {"http": http, "timeout": timeout}
        if "run" not in self.draft.keys and "stdout" in self.expected:
            step["reply"] = self.expected.pop("stdout")
        return step

    def without_program(self) -> None:
        """The steps' success stands for exit code 0."""
        for key in ("exit_code", "stdout", "stderr"):
            wanted: Node | None = self.expected.pop(key, None)
            if wanted is not None and to_data(wanted) not in (0, {"empty": True}) and not self.draft.obstacles:
                self.draft.obstacles.append(
                    f"expected.{key} needs a program: add input.command, or run in scrimmage.yaml"
                )

    def agents(self) -> None:
        """Agents and events are known only from a log. Unless another is named, that is events.jsonl."""
        agents = self.case.input.agents
        if agents:
            exact = {family: {"min": count, "max": count} for family, count in agents.distribution.items()}
            families = {family: {"min": 1} for family in agents.required} | exact
            self.draft.add("rules", [{"concurrent_agents": {"min": agents.concurrent, "families": families}}])
        state = self.expected.get("state")
        expects_agents = isinstance(state, Map) and "agents" in state
        needs_log = agents or expects_agents or self.expected.get("events") or "verification" in self.expected
        if needs_log and "events" not in self.draft.keys:
            self.draft.keys["events"] = {"file": "events.jsonl"}
