"""Opens the sources other than a script, and deals with their cassettes when the run is over."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from scrimmage.errors import InternalError, UsageError
from scrimmage.exchange import cassette
from scrimmage.exchange.cassette import Placeholders
from scrimmage.history import Log
from scrimmage.history.evidence import cassette_key
from scrimmage.models.recordings import ModelRecordings
from scrimmage.models.replayed import Replayed
from scrimmage.models.source import Source
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.model import Scenario


@asynccontextmanager
async def live(
    scenario: Scenario, log: Log, supervisor: Supervisor, placeholders: Placeholders
) -> AsyncIterator[Source]:
    from scrimmage.models.live import Live  # These bring httpx, which a replay does without.
    from scrimmage.models.recorder import Recorder
    from scrimmage.models.upstream import Upstreams

    upstreams = Upstreams(scenario.models)
    recorder = Recorder(placeholders, log.secrets)
    budgets = [rule.settings for rule in scenario.rules if rule.name == "budget"]
    try:
        yield Live(log, upstreams, budgets, recorder)
    finally:
        await upstreams.close()
        _keep(recorder.recordings(), scenario, log, supervisor)


@contextmanager
def replayed(scenario: Scenario, log: Log, supervisor: Supervisor, placeholders: Placeholders) -> Iterator[Source]:
    recordings = read_recordings(scenario, log)
    if recordings is None:
        recordings = ModelRecordings()
        supervisor.end("failed")
    source = Replayed(log, recordings, placeholders)
    yield source
    if supervisor.ending == "completed" and not scenario.regression_of:  # A fix may do away with a request.
        _report_unplayed(source, scenario, log)


def read_recordings(scenario: Scenario, log: Log) -> ModelRecordings | None:
    """A cassette that cannot be read fails the run, and gives None."""
    try:
        recordings: ModelRecordings = log.secrets.restored(cassette.load(scenario.cassette, ModelRecordings))
    except UsageError as error:
        log.fail("cassette", str(error))
        return None
    return recordings


def _keep(recordings: ModelRecordings, scenario: Scenario, log: Log, supervisor: Supervisor) -> None:
    def save(path: Path) -> None:
        try:
            with cassette.locked(path):
                cassette.save(path, log.secrets, recordings)
        except OSError as error:
            supervisor.crash(InternalError(f"cannot write the cassette {path}: {error.strerror}"))

    own_copy = log.folder.cassette
    save(own_copy)  # What was paid for is kept, however the run ended.
    has_only_outside_calls = scenario.has_outside and not recordings.exchanges
    if scenario.models.mode != "record" or has_only_outside_calls:
        return
    if supervisor.ending != "completed":
        why = "the run did not complete"
    elif not any(recording.reply for recording in recordings.exchanges):
        why = "no model replied"
    else:
        return save(scenario.cassette)
    log.warn(f"{scenario.cassette} was not written, since {why}; what there is, is in {own_copy}")


def _report_unplayed(source: Replayed, scenario: Scenario, log: Log) -> None:
    left = []
    if replies := source.unplayed():
        left.append(f"{len(replies)} of the cassette's replies, such as {replies[0].agent}'s step {replies[0].step}")
    if embeddings := source.unplayed_embeddings():
        left.append(f"{embeddings} of the cassette's embeddings")
    message = f"the team never asked for {', nor for '.join(left)}"
    shared = scenario.models.cassette
    key = cassette_key(shared or scenario.id)
    if not left:
        log.used.add(key)
    elif shared:  # Another case may play it all. That this one did not is still worth a word.
        log.warn(message)
        log.unmet(f"no run played all of {shared}", key)
    else:
        log.unmet(message, key)
