"""One test: the keys of a scenario file once its case is merged in."""

from pathlib import Path
from typing import Literal, Self

from msgspec.structs import replace

from scrimmage.checks.expected import Expected
from scrimmage.checks.registry import Rule
from scrimmage.checks.rules.prompts import PromptsUnchanged
from scrimmage.exchange.channels import HTTP, MCP
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.scheduler.order import Order
from scrimmage.scenario.agents import Agent, Board, Role, team_problems
from scrimmage.scenario.environment import Command, VariableName
from scrimmage.scenario.keys import END_OF_INPUT, INTERRUPT
from scrimmage.scenario.mcp import McpServer
from scrimmage.scenario.models import Models
from scrimmage.scenario.outside import Address, AddressText, HttpAnswer, address_of
from scrimmage.scenario.policy import Retry, Skip
from scrimmage.scenario.script import Script
from scrimmage.scenario.services import Service, variable_for
from scrimmage.scenario.sources import REDIS_SCHEMES, EventSource
from scrimmage.scenario.steps import Step, all_steps
from scrimmage.scenario.tasks import Task, find_cycle
from scrimmage.spec import AgentName, Context, Count, Duration, InputPath, Invalid, Problems, Spec
from scrimmage.spec.base import did_you_mean
from scrimmage.text.words import slug

_OWN_LOGS = {"main", "verify", "setup", "steps", "teardown"}


class Scenario(Spec, frozen=True):
    """A team, what its models say, what goes wrong, and what must hold."""

    name: str = ""
    """The file's name unless said. A case's test is called NAME :: CASE."""
    id: str = ""
    """What `dependencies` and reports call this test. Made from the name unless said."""
    description: str = ""
    tags: list[str] = []
    category: str | None = None
    priority: Literal["critical", "high", "medium", "low"] = "medium"
    skip: Skip | None = None
    dependencies: list[str] = []
    """Tests that must pass first."""
    retry: Retry | None = None
    repeat: Count = 1
    strict: bool = False
    """Fail the check `evidence` when something that this scenario mentions meets nothing in the run."""
    regression_of: str | None = None
    """The test that `explore` made this one from. Only the order and the faults need evidence here."""

    scenario_dir: str = "."
    """Where paths to inputs start, if not at this file's folder."""
    workspace: InputPath | None = None
    """A folder that is copied afresh for each run, as its working directory."""
    workspaces: dict[str, InputPath | None] = {}
    """Further workspaces by name, each with the folder that it is copied from."""
    workspace_parts: dict[str, Literal["copy", "link", "skip"]] = {}
    """What becomes of parts of `workspace`, by a glob for the path from its top. The first that fits counts."""
    respect_gitignore: bool = False
    """Leave what git ignores, such as node_modules, out of the workspaces' copies."""
    run: Command | None = None
    """The team: a shell string, or a list of arguments."""
    tty: bool = False
    """Gives `run` a terminal for its input and its output, in place of pipes."""
    env: dict[VariableName, str] = {}
    pass_env: list[str] = []
    """Variables that the team gets from your own environment."""
    timeout: Duration = 300
    setup_timeout: Duration | None = None
    """A limit of their own for `setup` and the start of the services. `timeout` then counts from their end."""
    isolation: Literal["process", "sandbox"] = "process"
    warm: bool | None = None
    """Start a Python team from a fork of an interpreter that has already imported its third-party modules."""
    setup: list[Step] = []
    services: dict[str, Service] = {}
    steps: list[Step] = []
    teardown: list[Step] = []
    teardown_on_failure: bool = True
    """With false, a run that has failed leaves out its teardown, so that what it made can be looked at."""

    agents: dict[str, Agent] = {}
    roles: dict[str, Role] = {}
    goal: str | None = None
    board: Board | None = None
    terminals: bool | Literal["pipes"] = False
    """Record the terminals of `run`, the services and command agents, and a view of each agent's events.

    With `pipes` they get no terminal, and so act just as they do unrecorded.
    """

    models: Models = Models()
    script: dict[AgentName, Script] = {}
    """What the model answers each agent."""
    max_requests: Count = 1000
    """An agent that makes more model requests than this ends the run."""
    outside: dict[AddressText, list[HttpAnswer]] | None = None
    """Who answers the team's HTTP calls, by [METHOD ]HOST[/PATH]. With this key, any other call is refused."""
    mcp: dict[str, McpServer] = {}
    """The MCP servers that are watched, recorded or stood in for."""
    faults: list[Fault] = []
    may_fail_loudly: bool = False
    """Once a fault has fired, `run` may give up with an exit code that is not 0. Its work is then not judged."""
    order: Order | None = None

    events: list[EventSource] = []
    """How the team's own log reads in Scrimmage's words."""
    tasks: dict[str, Task] = {}
    verify: Command | None = None
    """Ground truth: run on a copy of the workspace at each done.claimed."""
    rules: list[Rule] = []
    expected: Expected | None = None

    def problems(self, context: Context) -> Problems:
        if not self.rules and self.expected is None:
            yield Invalid("this test checks nothing", "add rules or expected")
        if not (self.run or self.steps or self.services or self.roster):
            yield Invalid("this test runs nothing", "add run, steps, services, or agents with a backend")
        if self.workspace and context.folder and not (context.folder / self.workspace).is_dir():
            yield Invalid(f"{self.workspace} is not a folder", "name the folder that holds it", ["workspace"])
        for key in ("timeout", "setup_timeout"):
            if getattr(self, key) == 0:
                yield Invalid("a timeout of 0 leaves no time to run", "give it some", [key])
        yield from team_problems(self.agents, self.roles, self.board)
        if [rule.name for rule in self.rules].count("prompts_unchanged") > 1:
            yield Invalid("a test has one file of prompts", "list prompts_unchanged once", ["rules"])
        yield from self._name_problems()
        yield from self._source_problems(context)
        yield from self._step_problems()
        yield from self._conversation_problems()
        yield from self._expected_problems()
        yield from self._outside_problems()
        if cycle := find_cycle(self.tasks):
            yield Invalid(f"tasks need each other: {' → '.join(cycle)}", "remove one need", ["tasks", cycle[0]])

    def _name_problems(self) -> Problems:
        for key in ("services", "workspaces"):
            variables = set()
            for name in getattr(self, key):
                if not name or variable_for(name) in variables:
                    yield Invalid(f'"{name}" has no variable of its own', "rename it", [key, name])
                variables.add(variable_for(name))
        for name in self.services.keys() & _OWN_LOGS:
            yield Invalid(f'"{name}" names a log of the run itself', "rename the service", ["services", name])

    def _source_problems(self, context: Context) -> Problems:
        for name, template in self.workspaces.items():
            if template and context.folder and not (context.folder / template).is_dir():
                yield Invalid(f"{template} is not a folder", "name the folder that holds it", ["workspaces", name])
        for index, source in enumerate(self.events):
            starts = ("${", *(f"{scheme}://" for scheme in REDIS_SCHEMES))
            if source.redis is not None and not source.redis.lower().startswith(starts):
                yield Invalid("this is not a Redis URL", "write redis://HOST:PORT", ["events", index, "redis"])

    def _step_problems(self) -> Problems:
        for phase in ("setup", "steps", "teardown"):
            for index, outer in enumerate(getattr(self, phase)):
                actions = {step.action for step in all_steps([outer])}
                if "stdin" in actions and not (self.run and phase == "steps"):
                    yield Invalid(
                        "no program is there to read this", "stdin is for `run`, from `steps`", [phase, index]
                    )
                if "board" in actions and not (self.board or self.roster):
                    yield Invalid("this run has no board", "add board: {}", [phase, index])

    def _conversation_problems(self) -> Problems:
        if self.tty and not self.run:
            yield Invalid("tty is about `run`, and there is none", "remove it", ["tty"])
        for phase in ("setup", "steps", "teardown"):
            for index, outer in enumerate(getattr(self, phase)):
                for step in all_steps([outer]):
                    if problem := self._conversation_problem(step, phase):
                        yield Invalid(*problem, [phase, index])

    def _conversation_problem(self, step: Step, phase: str) -> tuple[str, str] | None:
        """What is wrong, and the fix."""
        if step.converses and phase != "steps":
            return f"a conversation has no place in {phase}", "move this to steps"
        if step.is_at_the_keyboard and not self.run:
            return "this step is for the program in `run`, and there is none", "add run, or name an open request"
        if step.press not in (None, INTERRUPT, END_OF_INPUT) and not self.tty:
            return f"only a terminal has the key {step.press}", "add tty: true"
        if step.request is not None and step.request not in self.open_requests:
            fix = did_you_mean(step.request, self.open_requests) or f"add `open: {step.request}` to an http step"
            return f'no open request is called "{step.request}"', fix
        return None

    def _expected_problems(self) -> Problems:
        if self.run or not self.expected:
            return
        for key in ("exit_code", "stdout", "stderr"):
            if getattr(self.expected, key) is not None:
                fix = "a step has exit_code and reply, and a service has logs"
                yield Invalid(f"{key} is about `run`, and there is none", fix, ["expected", key])

    def _outside_problems(self) -> Problems:
        for address, answers in (self.outside or {}).items():
            if not answers:
                yield Invalid("this address has no answer", "write {} for an empty 200", ["outside", address])
            elif address_of(address).is_local and any(answer.from_ in ("record", "live") for answer in answers):
                fix = "declare the real server as a service, and write {service: NAME}"
                yield Invalid("Scrimmage itself listens at this port", fix, ["outside", address])
        for index, fault in enumerate(self.faults):
            if fault.channel == HTTP and not self.watches_http:
                yield Invalid("no HTTP call is seen without outside", "add outside", ["faults", index])
            if fault.channel == MCP and not self.has_outside:
                yield Invalid("no MCP server is declared", "add mcp", ["faults", index])

    def as_test_of_its_own(self, name: str) -> Self:
        """For a new file: it gets a new id, waits for no other test, and runs once."""
        return replace(self, name=name, id="", dependencies=[], retry=None, repeat=1)

    def names_rule(self, *names: str) -> bool:
        return any(rule.name in names for rule in self.rules)

    @property
    def every_step(self) -> list[Step]:
        """Of `setup`, `steps` and `teardown`, with those that they hold."""
        return list(all_steps([*self.setup, *self.steps, *self.teardown]))

    @property
    def has_verify(self) -> bool:
        return bool(self.verify) or any(task.verify for task in self.tasks.values())

    @property
    def commands(self) -> list[Command]:
        """Those that start the team, its services and its checks."""
        runners: list[Scenario | Step | Service | Agent] = [
            self,
            *self.every_step,
            *self.services.values(),
            *self.agents.values(),
        ]
        checks = [self.verify, *(task.verify for task in self.tasks.values())]
        return [command for command in (*(runner.run for runner in runners), *checks) if command]

    @property
    def has_a_typist(self) -> bool:
        """Whether its steps play a user who watches what `run` prints."""
        return self.tty or any(step.is_at_the_keyboard for step in all_steps(self.steps))

    @property
    def open_requests(self) -> list[str]:
        return [step.http.open for step in all_steps(self.steps) if step.http and step.http.open]

    @property
    def needs_baseline(self) -> bool:
        return self.names_rule("no_silent_loss", "no_crosstalk", "order_independent")

    @property
    def has_chance(self) -> bool:
        """Whether a fault falls by chance, so that no two runs are alike."""
        return any(fault.chance for fault in self.faults)

    @property
    def has_outside(self) -> bool:
        return self.outside is not None or bool(self.mcp)

    @property
    def stands_in_for_all(self) -> bool:
        """Whether it has `outside: {"*": improvise}`, which takes in the MCP servers that it does not name too."""
        return any(answer.is_improvised for answer in (self.outside or {}).get("*", []))

    @property
    def addresses(self) -> list[Address]:
        """Those of `outside`, and of the MCP servers over HTTP."""
        servers = [server.address for server in self.mcp.values()]
        return [*map(address_of, self.outside or {}), *filter(None, servers)]

    @property
    def local_ports(self) -> set[int]:
        """The ports of the team's loopback at which Scrimmage answers."""
        return {address.port for address in self.addresses if address.port and address.is_local}

    @property
    def watches_http(self) -> bool:
        return self.outside is not None or any(server.url for server in self.mcp.values())

    @property
    def watched(self) -> list[str]:
        """The outside channels whose calls are seen."""
        if self.watches_http:  # MCP over HTTP is recognised wherever it passes.
            return [HTTP.name, MCP.name]
        return [MCP.name] if self.mcp else []

    @property
    def cassette(self) -> Path:
        return self.folder / (self.models.cassette or f"cassettes/{self.id.replace('/', '-')}.json")

    @property
    def prompts_rule(self) -> PromptsUnchanged | None:
        return next((rule.settings for rule in self.rules if rule.name == "prompts_unchanged"), None)

    @property
    def prompts_file(self) -> str:
        """From its folder. It goes by the name, since an id may change with the files that are run beside it."""
        named = self.prompts_rule.file if self.prompts_rule else None
        return named or f"{slug(self.name) or self.id}.prompts.txt"

    @property
    def follows_files(self) -> bool:
        """Whether a rule needs to know what the team writes into its workspace."""
        to_a_file = any(rule.name == "reaches" and rule.settings.names_a_file for rule in self.rules)
        return to_a_file or self.names_rule("no_repeated_effect", "no_silent_loss", "order_independent")

    @property
    def folder(self) -> Path:
        """Where inputs are. Absolute once the scenario is loaded."""
        return Path(self.scenario_dir)

    @property
    def members(self) -> dict[str, Agent]:
        """The agents by name, with `count` spelt out: builder-1, builder-2."""
        return {member: agent for name, agent in self.agents.items() for member in agent.names(name)}

    @property
    def roster(self) -> dict[str, Agent]:
        """The members that Scrimmage starts itself."""
        return {name: agent for name, agent in self.members.items() if agent.backend}

    @property
    def expectations(self) -> Expected:
        """`expected` with its default filled in."""
        expected = self.expected or Expected()
        if self.run and expected.exit_code is None and not expected.violates:
            return replace(expected, exit_code=0)
        return expected
