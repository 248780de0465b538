"""Wires the team's boundary: one pipeline, with the faults and the scheduler in it, and each channel on it.

What a scenario does not use is not imported.
"""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from scrimmage.exchange.choices import Choices
from scrimmage.exchange.pipeline import Inject, Pipeline
from scrimmage.exchange.traffic import Traffic
from scrimmage.history import Log
from scrimmage.proposals.endpoint import FlagEndpoint
from scrimmage.run.job import Job
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.isolation import Isolation
from scrimmage.sandbox.processes import ProcessTree
from scrimmage.sandbox.scratch import Scratch
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import improvises
from scrimmage.web import Handler, Request, Response, Site

if TYPE_CHECKING:
    from scrimmage.exchange.cassette import Placeholders
    from scrimmage.exchange.faults.machine import Machine, Services
    from scrimmage.models.source import Source
    from scrimmage.proposals.raising import Flagger
    from scrimmage.roster.board import Board
    from scrimmage.roster.board.stand_in import StandIn
    from scrimmage.run.outside import Outside
    from scrimmage.wire.model import Prompt


@asynccontextmanager
async def open_boundary(
    job: Job,
    choices: Choices,
    log: Log,
    supervisor: Supervisor,
    clock: Clock,
    *,
    source: "Source | None",
    site: Site,
    scratch: Scratch,
    tree: ProcessTree,
    services: "Services | None",
    variables: Mapping[str, str],
    tokens: Mapping[str, str],
    flags: FlagEndpoint,
    drain: Callable[[], None],
    outside: "Outside | None",
    isolation: Isolation,
) -> AsyncIterator["Board | None"]:
    """Gives the board, if there is one."""
    scenario = job.scenario
    traffic = Traffic()
    async with AsyncExitStack() as opened:
        inject = None
        if scenario.faults:
            from scrimmage.exchange.faults.machine import Machine
            from scrimmage.sandbox.sockets import Clients

            clients = opened.enter_context(closing(Clients(tree.alive, isolation.new_socket)))
            machine = Machine(log, supervisor, tree, clients, scratch.workspace, site.port, scenario.roster, services)
            inject = opened.enter_context(_faults(job, choices, machine, log, supervisor))

        hold = None
        if scenario.order or job.search:
            from scrimmage.run.scheduling import scheduling

            hold = opened.enter_context(scheduling(job, choices, traffic, tree, drain, log, clock, supervisor))

        pipeline = Pipeline(traffic, drain, inject, hold)

        # The channels.
        board = stand_in = None
        if scenario.roster or scenario.board:
            from scrimmage.roster.board.http import serve
            from scrimmage.roster.board.stand_in import StandIn

            board = _board(scenario, tokens, flags.flagger, pipeline, choices, log, clock)
            if scenario.roster:
                stand_in = StandIn(scenario, board.members)
            await opened.enter_async_context(serve(board, site))
        gateway = _mount_gateway(job, source, stand_in, pipeline, choices, variables, scratch, site, log, supervisor)
        if outside:
            placeholders = _placeholders(variables, scratch)
            await opened.enter_async_context(outside.serving(pipeline, gateway, isolation, variables, placeholders))
        yield board


@contextmanager
def _faults(job: Job, choices: Choices, machine: "Machine", log: Log, supervisor: Supervisor) -> Iterator[Inject]:
    from scrimmage.exchange.faults.injector import FaultInjector
    from scrimmage.exchange.faults.staleness import stale_aims
    from scrimmage.exchange.regressions import origin_of

    scenario = job.scenario
    injector = FaultInjector(scenario.faults, choices, machine, log, supervisor)
    stop_watching = log.watch(injector.on_event)
    try:
        yield injector.inject
    finally:
        stop_watching()
        if supervisor.ending not in ("interrupted", "error") and not job.search:
            for message in stale_aims(scenario.faults, origin_of(scenario.name, scenario.regression_of), log.folder):
                log.unmet(message)


def _board(
    scenario: Scenario,
    tokens: Mapping[str, str],
    flagger: "Flagger",
    pipeline: Pipeline,
    choices: Choices,
    log: Log,
    clock: Clock,
) -> "Board":
    from scrimmage.proposals.raising import DESCRIPTION, PARAMETERS, TOOL
    from scrimmage.roster.board import Board, Refused, Tool

    def raise_flag(agent: str, args: dict[str, Any]) -> Any:
        flag = flagger.call(agent, args)
        if "error" in flag:
            raise Refused(flag["error"], "invalid", recorded=True)
        return flag

    board = Board(
        log,
        scenario.members,
        scenario.tasks,
        scenario.roles,
        scenario.board,
        tokens=tokens,
        pipeline=pipeline,
        choices=choices,
        now=lambda: clock.now() / clock.scale,
    )
    board.add_tool(Tool(TOOL, DESCRIPTION, PARAMETERS, raise_flag))
    return board


@asynccontextmanager
async def open_model_source(
    scenario: Scenario, env: Mapping[str, str], scratch: Scratch, log: Log, supervisor: Supervisor
) -> AsyncIterator["Source | None"]:
    """None for a script. The cassette is written, or found wanting, when the team has stopped."""
    if scenario.models.mode not in ("live", "record", "replay"):
        yield None
        return
    from scrimmage.models.modes import live, replayed

    placeholders = _placeholders(env, scratch)
    async with AsyncExitStack() as stack:
        if scenario.models.mode == "replay":
            yield stack.enter_context(replayed(scenario, log, supervisor, placeholders))
        else:
            yield await stack.enter_async_context(live(scenario, log, supervisor, placeholders))


def _placeholders(env: Mapping[str, str], scratch: Scratch) -> "Placeholders":
    from scrimmage.exchange.cassette import Placeholders

    known = {name: env[name] for name in ("WORKSPACE", "SCENARIO_DIR", "SCRIMMAGE_URL")}
    return Placeholders(known | {"RUN": str(scratch.root)})


@asynccontextmanager
async def preparing_outside(
    job: Job, scratch: Scratch, log: Log, supervisor: Supervisor
) -> AsyncIterator["Outside | None"]:
    if not job.scenario.has_outside:
        yield None
        return
    from scrimmage.run.outside import Outside

    with closing(Outside(job, scratch, log, supervisor)) as outside:
        yield outside


def _mount_gateway(
    job: Job,
    source: "Source | None",
    stand_in: "StandIn | None",
    pipeline: Pipeline,
    choices: Choices,
    variables: Mapping[str, str],
    scratch: Scratch,
    site: Site,
    log: Log,
    supervisor: Supervisor,
) -> Handler:
    """Many runs ask no model, so the gateway is made when the first request arrives."""
    scenario = job.scenario

    @cache
    def make() -> Handler:
        from scrimmage.models.gateway import Gateway
        from scrimmage.models.script.source import Scripted

        script = stand_in.script if stand_in else scenario.script
        plays = stand_in.plays if stand_in else {}
        cut = scenario.models.cut_at_max_tokens
        answerer = source or Scripted(script, scenario.folder, scenario.agents, plays, variables, cut)
        if source is None and (scenario.models.mode == "improvise" or improvises(script)):
            from scrimmage.run.improvising import improvising

            answerer = improvising(job, answerer, choices, _placeholders(variables, scratch), log)
        if job.recorded:
            from scrimmage.models.recalled import Recalled

            answerer = Recalled(job.recorded, otherwise=answerer)
        return Gateway(
            log,
            answerer,
            pipeline,
            agents=scenario.agents,
            models=scenario.models,
            choices=choices,
            max_requests=stand_in.max_requests if stand_in else scenario.max_requests,
            give_up=lambda: supervisor.end("failed"),
            name_of=_naming(scenario),
        ).handle

    async def first_request(request: Request) -> Response:
        handle = make()
        site.mount("/", handle)
        return await handle(request)

    site.mount("/", first_request)
    return lambda request: make()(request)


def _naming(scenario: Scenario) -> "Callable[[Prompt], str] | None":
    if scenario.models.mode != "improvise":
        return None
    from scrimmage.models.unclaimed import naming_for

    return naming_for(scenario)


@asynccontextmanager
async def reporting_strays(site: Site, log: Log) -> AsyncIterator[None]:
    """For a request that came to the port, but not to the run's URL."""
    yield
    if site.turned_away:
        from scrimmage.models.strays import report_strays

        report_strays(site.turned_away, log)
