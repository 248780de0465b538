"""The gateway's sources other than a script: real models, and a cassette."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from scrimmage.errors import InternalError, UsageError
from scrimmage.history.evidence import cassette_key
from scrimmage.models.call import Source
from scrimmage.models.cassette import Cassette, Places, Question
from scrimmage.run.stage import Stage


@asynccontextmanager
async def live(stage: Stage) -> AsyncIterator[Source]:
    from scrimmage.models.live import Live
    from scrimmage.models.recorder import Recorder
    from scrimmage.models.upstream import Upstreams

    scenario, log = stage.scenario, stage.log
    upstreams, recorder = Upstreams(scenario.models), Recorder(_places(stage), log.secrets)
    try:
        yield Live(log, upstreams, [rule.settings for rule in scenario.rules if rule.name == "budget"], recorder)
    finally:
        await upstreams.close()
        cassette = recorder.cassette()
        own_copy = log.folder.path / "cassette.json"
        _save(stage, cassette, own_copy)  # What was paid for is kept, however the run ended.
        if scenario.models.mode == "record":
            if stage.supervisor.ending == "completed" and any(exchange.reply for exchange in cassette.exchanges):
                _save(stage, cassette, _path(stage))
            else:
                why = "no model replied" if stage.supervisor.ending == "completed" else "the run did not complete"
                log.warn(f"{_path(stage)} was not written, since {why}; what there is, is in {own_copy}")


@asynccontextmanager
async def replayed(stage: Stage) -> AsyncIterator[Source]:
    from scrimmage.models.replayed import Replayed

    try:
        cassette = stage.log.secrets.restored(Cassette.load(_path(stage)))
    except UsageError as error:
        cassette = Cassette()
        stage.log.fail("cassette", str(error))
        stage.supervisor.end("failed")
    source = Replayed(stage.log, cassette, _places(stage))
    yield source
    if stage.supervisor.ending != "completed" or stage.scenario.regression_of:  # A fix may do away with a request.
        return
    _report_unplayed(stage, source.unplayed(), source.unplayed_embeddings())


def _report_unplayed(stage: Stage, replies: list[Question], embeddings: int) -> None:
    left = []
    if replies:
        left.append(f"{len(replies)} of the cassette's replies, such as {replies[0].agent}'s step {replies[0].step}")
    if embeddings:
        left.append(f"{embeddings} of the cassette's embeddings")
    message = f"the team never asked for {', nor for '.join(left)}"
    shared = stage.scenario.models.cassette
    key = cassette_key(shared or stage.scenario.id)
    if not left:
        stage.log.used.add(key)
    elif shared:  # Another case may play it all. That this one did not is still worth a word.
        stage.log.warn(message)
        stage.log.unmet(f"no run played all of {shared}", key)
    else:
        stage.log.unmet(message, key)


def _path(stage: Stage) -> Path:
    scenario = stage.scenario
    return scenario.folder / (scenario.models.cassette or f"cassettes/{scenario.id.replace('/', '-')}.json")


def _places(stage: Stage) -> Places:
    known = {name: stage.env[name] for name in ("WORKSPACE", "SCENARIO_DIR", "SCRIMMAGE_URL")}
    return Places(known | {"RUN": str(stage.scratch.root)})


def _save(stage: Stage, cassette: Cassette, path: Path) -> None:
    try:
        cassette.save(path, stage.log.secrets)
    except OSError as error:
        stage.supervisor.crash(InternalError(f"cannot write the cassette {path}: {error.strerror}"))
