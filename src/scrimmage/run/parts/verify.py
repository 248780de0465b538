"""Ground truth: runs `verify` on a copy of the team's folders as they stood at each claim."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.run.copies import warn_of_editable_install
from scrimmage.run.stage import Stage
from scrimmage.verify.verifier import Verifier


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    with stage.clock.stopped():
        verifier = Verifier(stage)
        warn_of_editable_install(stage)
    stop_watching = stage.log.watch(verifier.claims.on_event)
    stage.drains.append(verifier.claims.check_due)
    stage.before_teardown.append(verifier.finish)
    try:
        yield
    finally:
        stop_watching()
        await verifier.finish()
