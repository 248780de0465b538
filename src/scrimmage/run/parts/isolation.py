"""Puts every process of the run in one sandbox, and brings the run's site inside."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from scrimmage.run.places import Places
from scrimmage.run.stage import Stage
from scrimmage.sandbox.bubblewrap import covered, toolchain
from scrimmage.sandbox.namespaces import Sandbox


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    scenario, scratch = stage.scenario, stage.scratch
    network, inputs = scenario.models.mode == "direct", scenario.folder.resolve()
    if inputs in covered(scratch.root):
        stage.log.warn(f"the sandbox hides {inputs}, so SCENARIO_DIR is empty there; give the scenario a folder")
    tools = {path for path in toolchain(stage.env.get("PATH", "")) if not path.is_relative_to(scratch.root)}
    shown = {scenario.folder, inputs, *tools}
    records = Path(stage.job.out or stage.job.folder).resolve()
    sandbox = Sandbox(scratch.root, network)
    places = Places(stage, sandbox)
    async with AsyncExitStack() as cleanup:
        cleanup.callback(sandbox.close)
        sandbox.open(shown, unseen=[] if inputs.is_relative_to(records) else [records])
        stage.tree.fixtures.update(sandbox.keepers)
        cleanup.callback(stage.tree.fixtures.clear)
        cleanup.push_async_callback(stage.tree.end_all)  # Closing the sandbox would kill them without warning.
        stage.provide(places)
        stage.wrap = lambda arguments, env, cwd: sandbox.command(arguments, cwd, *_view_from(cwd, stage, places))
        if not network:
            listener = sandbox.new_socket(socket.AF_INET)
            listener.bind(("127.0.0.1", stage.site.port))
            site = await asyncio.get_running_loop().create_server(stage.site.connection, sock=listener, backlog=1024)
            cleanup.callback(site.close)
        yield


def _view_from(cwd: Path, stage: Stage, places: Places) -> tuple[list[Path], dict[Path, Path]]:
    """The folders that a process does not see, and those in whose place it sees a copy.

    It sees no workspace but its own. One that starts in none belongs to the main one.
    """
    scratch = stage.scratch
    workspaces = [places.workspace(name) for name in (None, *stage.scenario.workspaces)]
    own = next((folder for folder in workspaces if cwd.is_relative_to(folder)), workspaces[0])
    others = [folder for folder in workspaces if folder != own]
    snapshots = scratch.root / "snapshots"
    for folder in (snapshots, scratch.verify):
        folder.mkdir(exist_ok=True)
    if not cwd.is_relative_to(scratch.verify):
        return [snapshots, scratch.verify, *others], {}
    copy = cwd.parent
    others += [copy / folder.relative_to(scratch.root) for folder in others]
    return [snapshots, *others], {folder: copy / folder.name for folder in (own, scratch.home, scratch.tmp)}
