"""Puts the gateway on the run's site. Many runs ask no model, so it is imported when the first request arrives."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.run.stage import Stage
from scrimmage.web import Handler, Request, Response


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    async def first_request(request: Request) -> Response:
        handle = _gateway(stage)
        stage.site.mount("/", handle)
        return await handle(request)

    stage.site.mount("/", first_request)
    yield


def _gateway(stage: Stage) -> Handler:
    from scrimmage.gateway.call import Plays
    from scrimmage.gateway.server import Gateway

    scenario = stage.scenario
    return Gateway(
        stage.log,
        scenario.script,
        agents=scenario.agents,
        plays=stage.find(Plays) or {},
        folder=scenario.folder,
        variables=stage.env,
        max_requests=scenario.max_requests,
        layers=stage.layers,
        drain=stage.drain,
        release=stage.release,
        give_up=lambda: stage.end("failed"),
    ).handle
