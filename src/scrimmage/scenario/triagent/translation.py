"""From a tri-agent case to a scenario's keys, with a warning for all that cannot be honoured."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

from msgspec import UNSET

from scrimmage.scenario.cases import merge
from scrimmage.scenario.stack import variable_for
from scrimmage.scenario.triagent.expected import translate_expected
from scrimmage.scenario.triagent.shapes import Api, Case, File
from scrimmage.spec import Map, Node, read, to_data, to_node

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
        self.case, self.folder = case, folder
        self.scenario: dict[str, Any] = dict(scenario)
        self.services = services if isinstance(services := scenario.get("services"), Map) else Map()
        given = scenario.get("expected")
        self.expected = translate_expected(given) if isinstance(given, Map) else Map()
        if isinstance(given, Map):
            self.scenario["expected"] = self.expected
        self.warnings: list[str] = []
        self.obstacles: list[str] = []
        """Each keeps the test from being set up."""

    def keys(self) -> dict[str, Any]:
        scenario, case = self.scenario, self.case
        self.add("setup", self.setup())
        self.add("steps", self.service_steps() + self.input())
        self.add("teardown", self.teardown())
        env = case.setup.environment | (case.input.command.env if case.input.command else {})
        scenario["env"] = merge(scenario.get("env"), to_node(env))
        if isinstance(skip := scenario.get("skip"), Map):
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
        self.scenario[key] = [*(given if isinstance(given, list) else [given]), *items]

    def setup(self) -> list[Any]:
        setup = self.case.setup
        steps = [self.copy(name, f"fixtures/{name.removeprefix('fixtures/')}") for name in setup.fixtures]
        steps += [self.copy(setup.state.database, DATABASE)] if setup.state.database else []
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
            if (declared := self.services.get(service.name)) is None:
                if service.action != "stop":
                    self.obstacles.append(f"no command starts {service.name}: add it to services in scrimmage.yaml")
            elif service.action != "start":
                steps.append({service.action: service.name})
            elif service.wait_for and not (isinstance(declared, Map) and "ready" in declared):
                self.warnings.append(f"wait_for is not honoured: give {service.name} a ready condition")
        return steps

    def input(self) -> list[Any]:
        given, scenario = self.case.input, self.scenario
        scenario["timeout"] = limit = self.case.timeout.execution
        steps: list[Any] = []
        if command := given.command:
            scenario["timeout"] = limit = min(limit, command.timeout or limit)
            words = [command.name, *command.args]
            if "exit_code" in self.expected and to_data(self.expected["exit_code"]) == _TIMED_OUT:
                words, scenario["timeout"] = ["timeout", f"{limit:g}", *words], limit + self.case.timeout.setup
            # A script stays a shell string, into which no variable is ever spliced.
            is_script = os.path.basename(command.name) in ("sh", "bash", "zsh") and "-c" in command.args
            is_line = len(words) == 1 and " " in command.name
            scenario["run"] = f"exec {shlex.join(words)}" if is_script else command.name if is_line else words
            steps += [] if command.stdin is None else [{"stdin": command.stdin.removesuffix("\n")}]
        if given.type in ("task", "event"):
            if "run" in scenario:
                steps.append({"stdin": json.dumps(getattr(given, given.type), ensure_ascii=False)})
            else:
                self.obstacles.append(f"no program takes the {given.type}: add input.command, or run in scrimmage.yaml")
        elif given.type == "api" and given.api:
            if not given.command:
                scenario.pop("run", None)
            steps.append(self.request(given.api, limit))
        elif given.type == "file" and given.file:
            # A program must find the file when it starts; a service must see it arrive.
            self.add("setup", [self.write(given.file)]) if "run" in scenario else steps.append(self.write(given.file))
        if "run" not in scenario:
            self.without_program()
        return steps

    def request(self, api: Api, timeout: float) -> Any:
        url = api.endpoint
        if url.startswith("/") or not re.match(r"https?://|\$\{", url, re.IGNORECASE):
            names = [service.name for service in self.case.setup.services] or list(self.services)
            if not names:
                self.obstacles.append(f"no service answers {url}: add one to services in scrimmage.yaml")
            url = f"http://127.0.0.1:${{{variable_for(next(iter(names), 'daemon'))}_PORT}}/{url.lstrip('/')}"
        body = {} if api.body is UNSET else {"body" if isinstance(api.body, str) else "json": api.body}
        step = {"http": {api.method: url, "headers": api.headers, "query": api.query, **body}, "timeout": timeout}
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
        agents, state = self.case.input.agents, self.expected.get("state")
        if agents:
            exact = {family: {"min": count, "max": count} for family, count in agents.distribution.items()}
            families = {family: {"min": 1} for family in agents.required} | exact
            self.add("rules", [{"concurrent_agents": {"min": agents.concurrent, "families": families}}])
        wanted = agents or self.expected.get("events") or "verification" in self.expected
        if (wanted or (isinstance(state, Map) and "agents" in state)) and "events" not in self.scenario:
            self.scenario["events"] = {"file": "events.jsonl"}
