"""Wires the team's outside: the proxy, the shims, the two channels and their cassette."""

import shutil
import socket
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from scrimmage.errors import InternalError
from scrimmage.exchange.cassette import Placeholders
from scrimmage.exchange.pipeline import Pipeline
from scrimmage.history import Log
from scrimmage.history.evidence import outside_key
from scrimmage.outside import preloading
from scrimmage.outside.hosts import Hosts
from scrimmage.outside.keys import Keys
from scrimmage.outside.mcp.channel import McpChannel
from scrimmage.outside.mcp.installation import Installation
from scrimmage.outside.mcp.servers import Servers
from scrimmage.outside.stubs import Stubs
from scrimmage.outside.tape import Player, Recorder
from scrimmage.outside.witness import Witness
from scrimmage.run.job import Job
from scrimmage.sandbox.isolation import Isolation
from scrimmage.sandbox.network import Network
from scrimmage.sandbox.scratch import Scratch
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.web import Handler

if TYPE_CHECKING:
    from scrimmage.outside.interception import Interception
    from scrimmage.outside.upstream import Upstream

_OWN_PRICES = "LITELLM_LOCAL_MODEL_COST_MAP"
"""Or LiteLLM downloads its price list as it is imported, in vain, and so cannot start warm."""


class Outside:
    """It is made before the team's environment is complete, and opened with the rest of the boundary."""

    def __init__(self, job: Job, scratch: Scratch, log: Log, supervisor: Supervisor) -> None:
        self._job = job
        self._scenario = job.scenario
        self._log = log
        self._supervisor = supervisor
        self._shims = None
        self._interception: Interception | None = None
        self._folder = folder = scratch.root / "outside"
        preloading.install(folder)
        commands = [server.command for server in job.scenario.mcp.values() if server.command]
        if commands or job.scenario.stands_in_for_all:
            self._shims = Installation(folder, commands, job.scenario.stands_in_for_all)
        if job.scenario.stands_in_for_all:
            (folder / "improvised").touch()
        if job.scenario.watches_http:
            from scrimmage.outside import interception  # It brings cryptography.

            self._interception = interception.Interception(job.scenario, folder, log)

    @property
    def urls(self) -> list[str]:
        """That of the proxy, if there is one."""
        return [self._interception.own_url] if self._interception else []

    def close(self) -> None:
        if self._interception:
            self._interception.close()

    def replaced_files(self, folders: Iterable[Path]) -> dict[Path, Path]:
        """Those that a sandbox shows in place of others. `folders` may hold Python environments."""
        return self._interception.replaced_files(folders) if self._interception else {}

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """They come on top of the scenario's own, or a PATH or a proxy of its own would lead round Scrimmage."""
        variables = preloading.variables(self._folder, env)
        if self._interception:
            variables |= self._interception.variables
        if self._shims:
            variables |= self._shims.variables(env)
        if self._scenario.stands_in_for_all and _OWN_PRICES not in env:
            variables[_OWN_PRICES] = "True"
        return variables

    @asynccontextmanager
    async def serving(
        self,
        pipeline: Pipeline,
        gateway: Handler,
        isolation: Isolation,
        variables: Mapping[str, str],
        placeholders: Placeholders,
    ) -> AsyncIterator[None]:
        scenario = self._scenario
        log = self._log
        mode = scenario.models.mode
        crash = self._supervisor.crash
        keys = Keys(log.secrets, variables)
        witness = Witness(log, keys)
        stubs = Stubs(log, scenario.folder, variables)
        async with AsyncExitStack() as opened:
            tape = opened.enter_context(self._tape(witness, placeholders))
            servers = Servers(scenario.mcp, stubs, witness, tape, mode)
            mcp = McpChannel(pipeline, witness)

            if self._interception:
                from scrimmage.outside.http import HttpChannel
                from scrimmage.outside.mcp.over_http import McpOverHttp
                from scrimmage.outside.router import Router

                network = Network(isolation.new_socket)
                clients = await opened.enter_async_context(AsyncExitStack())

                @cache
                def upstream() -> "Upstream":
                    from scrimmage.outside.upstream import Upstream  # It brings httpx.

                    return Upstream(network, clients)

                may_go_out = isinstance(tape, Recorder) or mode == "direct"
                hosts = Hosts(scenario, stubs, variables, upstream, may_go_out)
                http = HttpChannel(pipeline, hosts, witness, tape)
                models = None if mode == "direct" else gateway
                router = Router(hosts, http, McpOverHttp(mcp, servers, hosts, log), models, witness, network)
                await opened.enter_async_context(self._interception.serving(router, isolation, crash))

            if self._shims:
                from scrimmage.outside.mcp.stdio import Shims

                listener = isolation.new_socket(socket.AF_INET)
                listener.bind(("127.0.0.1", 0))
                passed = self.variables({}) if self._interception else {}
                if scenario.stands_in_for_all:
                    passed["UV_NO_SYNC"] = "1"  # Nothing can be downloaded, so a server makes do with what is there.
                shims = Shims(mcp, servers, keys, passed, log, crash, scenario.stands_in_for_all)
                await opened.enter_async_context(shims.serving(listener, self._shims))
            yield

    @contextmanager
    def _tape(self, witness: Witness, placeholders: Placeholders) -> Iterator[Recorder | Player]:
        """The cassette is written, or found wanting, when the team has stopped."""
        scenario = self._scenario
        test = (scenario.regression_of or scenario.id) if scenario.models.cassette else None
        if self._job.record_outside or scenario.models.is_live:
            recorder = Recorder(witness.keys, placeholders, test)
            try:
                yield recorder
            finally:
                self._keep(recorder, witness)
        else:
            player = Player(scenario.cassette, self._log, placeholders, test)
            yield player
            if self._supervisor.ending == "completed" and not scenario.regression_of:
                self._report_unplayed(player)

    def _keep(self, recorder: Recorder, witness: Witness) -> None:
        scenario = self._scenario
        log = self._log
        is_asked_for = self._job.record_outside or scenario.models.mode == "record"
        is_wanted = is_asked_for and recorder.was_used
        flaw = None
        if self._supervisor.ending != "completed":
            flaw = "the run did not complete"
        elif witness.has_failed or recorder.awaited:
            flaw = "a call was not answered"
        path = log.folder.cassette
        try:
            # The stored run replays from its own copy, so that needs the models' part too.
            if scenario.models.mode == "replay" and scenario.cassette.exists():
                shutil.copy(scenario.cassette, path)
            recorder.save(path, log)
            if is_wanted and flaw:
                log.warn(f"no outside call went into {scenario.cassette}, since {flaw}; what there is, is in {path}")
            elif is_wanted:
                path = scenario.cassette
                recorder.save(path, log)
        except OSError as error:
            self._supervisor.crash(InternalError(f"cannot write the cassette {path}: {error.strerror}"))

    def _report_unplayed(self, player: Player) -> None:
        scenario = self._scenario
        key = outside_key(scenario.models.cassette or scenario.id)
        real = {name for name, server in scenario.mcp.items() if not server.is_played(scenario.models.mode)}
        if left := [asked for asked in player.unplayed() if asked.to not in real]:
            self._log.unmet(f"the team never made {len(left)} of the cassette's calls, such as {left[0]!s:.200}", key)
        else:
            self._log.used.add(key)
