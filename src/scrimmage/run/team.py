"""The team's half of a run: its stack, its roster, its program and its steps. `wiring` has made what surrounds it."""

from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import TYPE_CHECKING, Any

from scrimmage.history import Log
from scrimmage.run.conclusion import has_failed
from scrimmage.run.environment import passed_secrets
from scrimmage.run.job import Job
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.launcher import Starter
from scrimmage.sandbox.network import Network
from scrimmage.sandbox.processes import ProcessTree
from scrimmage.sandbox.scratch import Scratch
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.stack.commands import Commands
from scrimmage.stack.main_program import MainProgram
from scrimmage.stack.variables import Variables
from scrimmage.stack.workspaces import Workspaces

if TYPE_CHECKING:
    from scrimmage.roster.board import Board
    from scrimmage.stack.services import Services

ByHand = Callable[[Mapping[str, str]], Coroutine[Any, Any, None]]
"""Is given the team's variables once all is up. The run goes on until it returns."""


async def run_team(
    job: Job,
    scratch: Scratch,
    log: Log,
    supervisor: Supervisor,
    clock: Clock,
    *,
    url: str,
    variables: Variables,
    workspaces: Workspaces,
    network: Network,
    tree: ProcessTree,
    commands: Commands,
    services: "Services | None",
    board: "Board | None",
    drain: Callable[[], None],
    before_teardown: Callable[[], Awaitable[None]],
    after_setup: Callable[[], None],
    by_hand: ByHand | None,
    starter: Starter | None,
    watcher: AbstractAsyncContextManager[object] | None,
) -> None:
    """Returns when the run has an ending, and the team has been stopped. There are `services` if there is any step."""
    scenario = job.scenario
    expected = scenario.expectations

    main = None
    if scenario.run:
        # Only steps can write to its stdin.
        main = MainProgram(
            scenario.run,
            commands,
            tree,
            log,
            supervisor,
            with_stdin=bool(scenario.steps),
            tty=scenario.tty,
            starter=starter,
        )

    if services or board:
        from scrimmage.stack.snapshots import Snapshots

        snapshots = Snapshots(workspaces, scratch.snapshots, log)

    if board:
        from scrimmage.stack.snapshot_tools import snapshot_tools

        for tool in snapshot_tools(snapshots):
            board.add_tool(tool)

    if board and board.settings.workspaces:
        from scrimmage.stack.workspace_tools import WorkspaceTools

        WorkspaceTools(
            board=board,
            workspaces=workspaces,
            parent=scratch.created_workspaces,
            snapshots=snapshots,
            commands=commands,
            tree=tree,
            variables=variables,
            log=log,
            clock=clock,
        ).offer()

    stack = originals = None
    if services:
        from scrimmage.stack.originals import Originals
        from scrimmage.stack.stack import Stack
        from scrimmage.stack.steps.actions import Actions
        from scrimmage.stack.steps.driver import Driver
        from scrimmage.stack.steps.waiting import Backlog
        from scrimmage.stack.steps.writing import Writer

        originals = Originals(scratch.root, log, clock)
        actions = Actions(
            commands=commands,
            tree=tree,
            main=main,
            services=services,
            network=network,
            redis_urls=[source.redis for source in scenario.events if source.redis],
            board=board,
            workspaces=workspaces,
            snapshots=snapshots,
            writer=Writer(scenario.folder, workspaces, originals),
            variables=variables,
            log=log,
            clock=clock,
            drain=drain,
        )
        steps = [*scenario.setup, *scenario.steps, *scenario.teardown]
        backlog = Backlog(steps, log, clock, scenario.expectations.violates or ())
        secrets = passed_secrets(scenario).values()
        conversation = None
        if scenario.has_a_typist or scenario.open_requests:
            from scrimmage.stack.conversation.conversation import Conversation

            conversation = Conversation(scenario, main, network, tree, log, supervisor, clock, drain)
        driver = Driver(
            actions,
            backlog,
            conversation,
            variables,
            secrets,
            log,
            supervisor,
            clock,
            drain,
            exploring=bool(job.search),
        )
        stack = Stack(scenario, services, driver, main, log, supervisor)

    roster = None
    if board and scenario.roster:
        from scrimmage.roster.roster import Roster
        from scrimmage.roster.seats import Seats

        seats = Seats(scenario, board, url, scratch.home, variables, commands.spawn, tree.stop, log, clock)
        roster = Roster(scenario, board, seats.backend_for, variables, log, supervisor, clock)

    # An ending cuts this block short. What it has started is then stopped in reverse, and that is not cut short.
    async with AsyncExitStack() as started, supervisor.until_ended():

        async def start(part: AbstractAsyncContextManager[object]) -> None:
            if supervisor.ending is None:
                await started.enter_async_context(part)

        if originals:  # It puts files back when nothing runs that could write to them again.
            await start(originals)
        if stack:  # Ahead of the others, which may all need its services.
            await start(stack.running(before_teardown, lambda: has_failed(scenario, log, str(supervisor.ending))))
        after_setup()
        if expected.metrics:  # The setup and the teardown are not measured.
            from scrimmage.sandbox.meter import measuring

            await start(measuring(tree, log, supervisor))
        if roster:  # Ahead of the program, which may write to its agents at once.
            await start(roster.running())
        if main:
            await start(main)
        if main and watcher:  # It takes its last look before the program is stopped.
            await start(watcher)
        if expected.state:  # Last, so that it looks while everything is still up.
            from scrimmage.stack.observation import Observer

            await start(Observer(workspaces, tree, log, clock).recording_at_the_end(expected.state, supervisor, drain))
        if supervisor.ending is not None:
            return

        works = []
        if by_hand:
            works.append(by_hand(variables))
        if main:
            works.append(main.wait())
        if stack:
            works.append(stack.take_steps())
        await supervisor.side_by_side(works)
        if roster:  # Only now can nobody but its own agents give it more work.
            await roster.finish()
        supervisor.end("completed")
