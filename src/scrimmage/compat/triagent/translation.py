"""From a tri-agent case to a scenario's keys, with a warning for all that cannot be honoured."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

from msgspec import UNSET

from scrimmage.compat.triagent.expected import translate_expected
from scrimmage.compat.triagent.shapes import Api, Case, Command, File
from scrimmage.scenario.cases import merge
from scrimmage.scenario.stack import variable_for
from scrimmage.spec import Map, Node, read, to_data, to_node
from scrimmage.text.json_text import as_json

DATABASE = "${HOME}/.claude/state/tri-agent.db"
_TIMED_OUT = 124
_OWN_KEYS = ("input", "setup", "teardown", "timeout")
_FIXTURE_FOLDERS = ("fixtures", ".", "../fixtures", "..")
_COPY = 'mkdir -p -- "$(dirname -- "$2")" && cp -R -- "$1" "$2" && chmod -R u+w "$2"'


def translate(document: Map, defaults: Map | None, folder: Path) -> tuple[Map, list[str]]:
    """The scenario, with the defaults merged in, and its warnings. Raises `SpecError`."""
    own = {key: value for key, value in document.items() if key in _OWN_KEYS}
    rest = to_node({key: value for key, value in document.items() if key not in _OWN_KEYS}, document.mark)
    scenario = merge(defaults, rest)
    assert isinstance(scenario, Map)
    translation = _Translation(read(Case, to_node(own, document.mark)), scenario, folder)
    translated = to_node(translation.keys(), document.mark)
    assert isinstance(translated, Map)
    return translated, translation.warnings + translation.obstacles


class _Translation:
    def __init__(self, case: Case, scenario: Map, folder: Path) -> None:
        self.case = case
        self.folder = folder
        self.scenario: dict[str, Any] = dict(scenario)
        services = scenario.get("services")
        self.services = services if isinstance(services, Map) else Map()
        self.expected = Map()
        expected = scenario.get("expected")
        if isinstance(expected, Map):
            self.expected = translate_expected(expected)
            self.scenario["expected"] = self.expected
        self.warnings: list[str] = []
        self.obstacles: list[str] = []
        """Each keeps the test from being set up."""

    def keys(self) -> dict[str, Any]:
        scenario = self.scenario
        self.add("setup", self.setup())
        self.add("steps", self.service_steps() + self.input())
        self.add("teardown", self.teardown())
        env = dict(self.case.setup.environment)
        if self.case.input.command:
            env |= self.case.input.command.env
        scenario["env"] = merge(scenario.get("env"), to_node(env))
        skip = scenario.get("skip")
        if isinstance(skip, Map):
            scenario["skip"] = to_node({"enabled": False, **skip}, skip.mark)
        self.agents()
        if self.obstacles:
            # Nothing is touched then, so there is nothing to tear down or to try again.
            complain = ["sh", "-c", 'printf "%s\\n" "$@" >&2; exit 1', "sh", *self.obstacles]
            scenario |= {"setup": {"name": "what this case needs", "run": complain}, "teardown": [], "retry": None}
            scenario["steps"] = scenario["steps"] or "true"
        return scenario

    def add(self, key: str, items: list[Any]) -> None:
        """Puts them after those that the defaults give."""
        given = self.scenario.get(key, [])
        if not isinstance(given, list):
            given = [given]
        self.scenario[key] = [*given, *items]

    def setup(self) -> list[Any]:
        setup = self.case.setup
        steps = [self.copy(name, f"fixtures/{name.removeprefix('fixtures/')}") for name in setup.fixtures]
        if setup.state.database:
            steps.append(self.copy(setup.state.database, DATABASE))
        steps += map(self.write, setup.state.files)
        if setup.mocks:
            self.warnings.append("setup.mocks is not applied: give the models' replies in a script")
        return steps + self.commands(setup.commands, self.case.timeout.setup)

    def teardown(self) -> list[Any]:
        teardown = self.case.teardown
        if not teardown.always:
            self.warnings.append("teardown.always: false is not honoured: teardown always runs")
        if not teardown.restore_state:
            self.warnings.append("teardown.restore_state: false is not honoured: each run has a fresh workspace")
        if any(service.action != "stop" for service in teardown.services):
            self.warnings.append("teardown.services starts nothing: every service stops with its run")
        # With IFS empty, the path is globbed and never split.
        removals = [{"run": ["sh", "-c", "IFS=; rm -rf -- $1", "sh", path]} for path in teardown.cleanup_files]
        return self.commands(teardown.commands, self.case.timeout.teardown) + removals

    def commands(self, commands: list[str], timeout: float) -> list[Any]:
        warning = "pkill or killall can end processes outside the run: set isolation: sandbox in scrimmage.yaml"
        reckless = any(re.search(r"\b(pkill|killall)\b", command) for command in commands)
        if reckless and self.scenario.get("isolation") != "sandbox" and warning not in self.warnings:
            self.warnings.append(warning)
        return [{"run": f"exec bash -c {shlex.quote(text)}", "name": text, "timeout": timeout} for text in commands]

    def copy(self, fixture: str, target: str) -> Any:
        for place in _FIXTURE_FOLDERS:
            if os.path.exists(self.folder / place / fixture):
                source = os.path.join("${SCENARIO_DIR}", os.path.normpath(os.path.join(place, fixture)))
                return {"name": f"copy {fixture}", "run": ["sh", "-c", _COPY, "sh", source, target]}
        self.obstacles.append(f"the fixture {fixture} is missing")
        return "false"

    def write(self, file: File) -> Any:
        if file.source:
            return self.copy(file.source, file.path)
        if file.encoding.lower().replace("-", "") not in ("utf8", "ascii"):
            self.obstacles.append(f"{file.path} cannot be written in {file.encoding}: give it as a fixture")
        return {"write": {"path": file.path, "content": file.content}}

    def service_steps(self) -> list[Any]:
        """Declared services start by themselves."""
        steps = []
        for service in self.case.setup.services:
            declared = self.services.get(service.name)
            if declared is None:
                if service.action != "stop":
                    self.obstacles.append(f"no command starts {service.name}: add it to services in scrimmage.yaml")
            elif service.action != "start":
                steps.append({service.action: service.name})
            elif service.wait_for and not (isinstance(declared, Map) and "ready" in declared):
                self.warnings.append(f"wait_for is not honoured: give {service.name} a ready condition")
        return steps

    def input(self) -> list[Any]:
        given = self.case.input
        scenario = self.scenario
        limit = self.case.timeout.execution
        scenario["timeout"] = limit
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
                self.obstacles.append(f"no program takes the {given.type}: add input.command, or run in scrimmage.yaml")
        elif given.type == "api" and given.api:
            if not given.command:
                scenario.pop("run", None)
            steps.append(self.request(given.api, limit))
        elif given.type == "file" and given.file:
            # A program must find the file when it starts; a service must see it arrive.
            if "run" in scenario:
                self.add("setup", [self.write(given.file)])
            else:
                steps.append(self.write(given.file))
        if "run" not in scenario:
            self.without_program()
        return steps

    def run(self, command: Command, limit: float) -> None:
        """Sets the scenario's `run` and `timeout`."""
        words = [command.name, *command.args]
        self.scenario["timeout"] = limit
        if "exit_code" in self.expected and to_data(self.expected["exit_code"]) == _TIMED_OUT:
            # The case expects the exit code of timeout(1), so that must end the command before the run ends.
            words = ["timeout", f"{limit:g}", *words]
            self.scenario["timeout"] = limit + self.case.timeout.setup
        if os.path.basename(command.name) in ("sh", "bash", "zsh") and "-c" in command.args:
            # A script stays a shell string, into which no variable is ever spliced.
            self.scenario["run"] = f"exec {shlex.join(words)}"
        elif len(words) == 1 and " " in command.name:
            self.scenario["run"] = command.name
        else:
            self.scenario["run"] = words

    def request(self, api: Api, timeout: float) -> Any:
        url = api.endpoint
        if url.startswith("/") or not re.match(r"https?://|\$\{", url, re.IGNORECASE):
            names = [service.name for service in self.case.setup.services] or list(self.services)
            if not names:
                self.obstacles.append(f"no service answers {url}: add one to services in scrimmage.yaml")
            service = variable_for(next(iter(names), "daemon"))
            url = f"http://127.0.0.1:${{{service}_PORT}}/{url.lstrip('/')}"
        http: dict[str, Any] = {api.method: url, "headers": api.headers, "query": api.query}
        if isinstance(api.body, str):
            http["body"] = api.body
        elif api.body is not UNSET:
            http["json"] = api.body
        step = {"http": http, "timeout": timeout}
        if "run" not in self.scenario and "stdout" in self.expected:
            step["reply"] = self.expected.pop("stdout")
        return step

    def without_program(self) -> None:
        """The steps' success stands for exit code 0."""
        for key in ("exit_code", "stdout", "stderr"):
            wanted: Node | None = self.expected.pop(key, None)
            if wanted is not None and to_data(wanted) not in (0, {"empty": True}) and not self.obstacles:
                self.obstacles.append(f"expected.{key} needs a program: add input.command, or run in scrimmage.yaml")

    def agents(self) -> None:
        """Agents and events are known only from a log. Unless another is named, that is events.jsonl."""
        agents = self.case.input.agents
        if agents:
            exact = {family: {"min": count, "max": count} for family, count in agents.distribution.items()}
            families = {family: {"min": 1} for family in agents.required} | exact
            self.add("rules", [{"concurrent_agents": {"min": agents.concurrent, "families": families}}])
        state = self.expected.get("state")
        expects_agents = isinstance(state, Map) and "agents" in state
        needs_log = agents or expects_agents or self.expected.get("events") or "verification" in self.expected
        if needs_log and "events" not in self.scenario:
            self.scenario["events"] = {"file": "events.jsonl"}
