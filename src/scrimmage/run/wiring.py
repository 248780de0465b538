"""One run's parts: what each is given, and the order in which they start and stop.

A part that only some scenarios use is imported where it is made, so that a short run pays for nothing else.
"""

import asyncio
import os
from collections.abc import Mapping
from contextlib import aclosing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from scrimmage.exchange.choices import Choices
from scrimmage.history import Log
from scrimmage.proposals.endpoint import FlagEndpoint
from scrimmage.run.boundary import open_boundary, open_model_source, preparing_outside, reporting_strays
from scrimmage.run.deadline import time_out
from scrimmage.run.environment import board_tokens, service_ports, team_environment
from scrimmage.run.job import Job
from scrimmage.run.team import ByHand, run_team
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.isolation import Host, Isolation
from scrimmage.sandbox.leaks import recording_leaks
from scrimmage.sandbox.network import Network
from scrimmage.sandbox.processes import ProcessTree
from scrimmage.sandbox.scratch import Scratch
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.stack.commands import Commands
from scrimmage.stack.copies import Copies
from scrimmage.stack.variables import Variables
from scrimmage.stack.workspaces import Folders, Workspaces, workspace_folders
from scrimmage.traces.endpoint import receiving_traces
from scrimmage.web import Site

if TYPE_CHECKING:
    from scrimmage.run.outside import Outside
    from scrimmage.warm.start import WarmStart


async def run_scenario(
    job: Job,
    choices: Choices,
    scratch: Scratch,
    log: Log,
    supervisor: Supervisor,
    clock: Clock,
    *,
    dotenv: Mapping[str, str],
    subreaper: bool,
    by_hand: ByHand | None,
    warm: "WarmStart | None",
) -> None:
    """Returns when the run has an ending, and nothing of it is running."""
    scenario = job.scenario
    folders = workspace_folders(scratch, scenario.workspaces)
    with clock.stopped():
        copies = Copies(scenario, scratch, folders, job.stored_runs, job.carry)

    async with (
        Site(supervisor.crash) as site,
        service_ports(scenario) as ports,
        preparing_outside(job, scratch, log, supervisor) as outside,
    ):
        # 1. The environment.
        tokens = board_tokens(scenario)
        environment = team_environment(job, scratch, folders, site.url, ports, tokens, dotenv)
        variables = Variables(environment | copies.redirected_variables(environment))
        if outside:
            variables |= outside.variables(variables)

        # 2. The parts, each after those that it is given. Making one starts nothing.
        isolation = _isolation(job, scratch, folders, copies.linked, variables, site, outside, log)
        network = Network(isolation.new_socket, isolation.reach)
        workspaces = Workspaces(folders, scratch.home, variables, isolation.reach)
        flags = FlagEndpoint(site, log)

        sources = None
        if scenario.events:
            from scrimmage.sources.sources import Sources

            sources = Sources(scenario, scratch.workspace, network, variables, log, supervisor, clock)

        keepers = [part for part in (isolation, warm) if part]
        tree = ProcessTree(
            log,
            marker=None if subreaper else str(scratch.home),
            ignores=lambda process: any(part.is_kept_open_by(process) for part in keepers),
            read_sources=sources.read if sources else lambda: None,
        )

        terminals = panes = None
        if scenario.terminals or job.tmux:
            from scrimmage.terminals.panes import Panes
            from scrimmage.terminals.terminals import Terminals

            if job.tmux:
                panes = Panes(scratch.root / "tmux", variables, tree, log, supervisor)
            terminals = Terminals(scenario, variables, panes, log, supervisor)

        listeners = [part.listen for part in (terminals, sources) if part]
        window_for = terminals.window_for if terminals else None
        commands = Commands(tree, isolation.launcher, workspaces, variables, listeners, window_for)

        verifier = None
        if scenario.has_verify:
            from scrimmage.verify.editable_installs import warn_of_editable_installs
            from scrimmage.verify.verifier import Verifier

            verifier = Verifier(scenario, scratch, commands, tree, variables, log, supervisor, clock)
            with clock.stopped():
                warn_of_editable_installs(copies.originals.values(), scratch.root, variables, log)

        changes = None
        if scenario.follows_files:
            from scrimmage.sandbox.changes import Changes

            changes = Changes(scratch.workspace, log)

        def drain() -> None:
            """Logs all that the team has written so far, so that it comes before whatever is logged next."""
            tree.drain()
            if sources:
                sources.read()
            if verifier:
                verifier.capture_claims()
            if changes:
                changes.look()

        async def settle_claims() -> None:
            drain()
            if verifier:
                await verifier.finish()

        services = None
        if scenario.setup or scenario.services or scenario.steps or scenario.teardown or scenario.tty:
            from scrimmage.stack.readiness import Readiness
            from scrimmage.stack.services import Services

            readiness = Readiness(commands, tree, network, variables, log, clock)
            services = Services(scenario.services, commands, readiness, tree, log, supervisor, clock, drain)

        urls = [site.url, *(outside.urls if outside else [])]

        idleness = None
        # A call that waits at the board, or goes round the gateway, is not seen to be open.
        if scenario.names_rule("no_hang") and not (tokens or scenario.models.mode == "direct"):
            from scrimmage.sandbox.idleness import Idleness

            our_ports = {urlsplit(url).port or 0 for url in urls} | scenario.local_ports
            is_bare = bool(job.search) and scenario.models.mode == "improvise" and not scenario.services
            idleness = Idleness(tree, our_ports if scenario.isolation == "process" else None, log, supervisor, is_bare)

        on_terminal = scenario.tty or bool(window_for and window_for("main", None))

        # 3. What surrounds the team starts from top to bottom, and stops from bottom to top.
        async with (
            # First, since a sandbox must be made so that a warm parent's fork can come in.
            warm.prepared(scratch, urls, variables, isolation, log, supervisor, clock, on_terminal)
            if warm
            else nullcontext(),
            isolation,  # Closing a sandbox would kill without warning what the tree has not ended.
            terminals or nullcontext(),  # A process may write until it has been ended.
            tree,  # Ends every process that is left.
            supervisor,  # Ends the background tasks first, since one might start another process.
            # Outlasts the verifier and the look for leaks, since a `verify` or a late child may still ask a model.
            open_model_source(scenario, variables, scratch, log, supervisor) as model_source,
            reporting_strays(site, log),
        ):
            if supervisor.ending is not None:  # The cassette is missing, and the others would only add confusion.
                return
            async with (
                flags,
                receiving_traces(site, log),
                aclosing(panes) if panes else nullcontext(),
                verifier or nullcontext(),  # Outlasts the sources, whose last lines may hold a claim.
                sources.following(drain) if sources else nullcontext(),
                recording_leaks(tree, log, supervisor, clock),  # Looks when the team has been stopped.
                # After the verifier, which must capture a claim before a fault that the claim sets off.
                open_boundary(
                    job,
                    choices,
                    log,
                    supervisor,
                    clock,
                    source=model_source,
                    site=site,
                    scratch=scratch,
                    tree=tree,
                    services=services,
                    variables=variables,
                    tokens=tokens,
                    flags=flags,
                    drain=drain,
                    outside=outside,
                    isolation=isolation,
                ) as board,
            ):
                set_up = asyncio.Event()
                supervisor.start(time_out(scenario, set_up, log, supervisor, clock))
                if panes:
                    async with supervisor.until_ended():
                        await panes.open(scenario.timeout)
                await run_team(
                    job,
                    scratch,
                    log,
                    supervisor,
                    clock,
                    url=site.url,
                    variables=variables,
                    workspaces=workspaces,
                    network=network,
                    tree=tree,
                    commands=commands,
                    services=services,
                    board=board,
                    drain=drain,
                    before_teardown=settle_claims,
                    after_setup=set_up.set,
                    by_hand=by_hand,
                    starter=warm,
                    watcher=idleness,
                )
                if changes:
                    changes.look()
    copies.warn_of_changes_outside(log)


def _isolation(
    job: Job,
    scratch: Scratch,
    folders: Folders,
    linked: list[Path],
    variables: Mapping[str, str],
    site: Site,
    outside: "Outside | None",
    log: Log,
) -> Isolation:
    scenario = job.scenario
    if scenario.isolation == "process":
        return Host()
    from scrimmage.sandbox.bubblewrap import covered, toolchain
    from scrimmage.sandbox.namespaces import Sandbox, Server
    from scrimmage.sandbox.needs import Needs

    inputs = scenario.folder.resolve()
    covers = covered(scratch.root)
    if inputs in covers and not scenario.workspace_parts:
        log.warn(f"the sandbox hides {inputs}, so SCENARIO_DIR is empty there; give the scenario a folder")
    needs = Needs(variables, scratch.workspace, covers)
    for folder in linked:
        needs.add_folder(folder)
    for command in scenario.commands:
        needs.add_command(command)
    tools = {path for path in toolchain(variables.get("PATH", "")) if not path.is_relative_to(scratch.root)}
    needed = {path for path in needs.paths if not Path(os.path.realpath(path)).is_relative_to(scratch.root)}
    stored_runs = job.stored_runs.resolve()
    return Sandbox(
        scratch,
        folders.values(),
        shown={scenario.folder, inputs, *tools, *needed},
        hidden=[] if inputs.is_relative_to(stored_runs) else [stored_runs],
        replaced=outside.replaced_files([inputs, *tools, *needs.environments, *folders.values()]) if outside else {},
        server=Server(site.port, site.connection),
        host_network=scenario.models.mode == "direct",
    )
