"""Puts the gateway on the run's site. Many runs ask no model, so it is imported when the first request arrives."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from scrimmage.run.stage import Stage
from scrimmage.web import Handler, Request, Response

if TYPE_CHECKING:
    from scrimmage.models.call import Source


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    source = None

    async def first_request(request: Request) -> Response:
        handle = _gateway(stage, source)
        stage.site.mount("/", handle)
        return await handle(request)

    stage.site.mount("/", first_request)
    async with AsyncExitStack() as stack:
        if (mode := stage.scenario.models.mode) in ("live", "record", "replay"):
            from scrimmage.run.parts.models import live, replayed

            source = await stack.enter_async_context(replayed(stage) if mode == "replay" else live(stage))
        yield
    if stage.site.turned_away:
        path = stage.log.secrets.cut(stage.site.turned_away, 200)
        stage.log.warn(f"the request to {path} lacks the run's secret: its client dropped the path of the base URL")


def _gateway(stage: Stage, source: "Source | None") -> Handler:
    from scrimmage.models.call import Plays
    from scrimmage.models.gateway import Gateway

    scenario, plays = stage.scenario, stage.find(Plays)
    return Gateway(
        stage.log,
        scenario.script,
        agents=scenario.agents,
        plays=Plays() if plays is None else plays,
        folder=scenario.folder,
        variables=stage.env,
        source=source,
        max_requests=scenario.max_requests,
        layers=stage.layers,
        held=bool(scenario.order or stage.job.search),
        drain=stage.drain,
        release=stage.release,
        give_up=lambda: stage.supervisor.end("failed"),
    ).handle
