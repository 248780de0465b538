"""Writes the scenario of a trace or a stored run, and runs it to see how near it comes."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.checks.expected import Expected
from scrimmage.checks.registry import Rule
from scrimmage.errors import UsageError
from scrimmage.evidence.ledger import CHECK
from scrimmage.history import History, Result, RunFolder, TextMatcher
from scrimmage.history.matching import text_in
from scrimmage.history.views import run_info
from scrimmage.run.job import Job
from scrimmage.run.secrets import find_credentials, with_private_values
from scrimmage.scenario.load import load_stored
from scrimmage.scenario.model import Scenario
from scrimmage.search.incident import gaps
from scrimmage.search.incident.comparison import Comparison, ending_of, replies_of
from scrimmage.search.incident.naming import named
from scrimmage.search.incident.playing import played
from scrimmage.search.incident.recording import Recording
from scrimmage.search.incident.retelling import retellings
from scrimmage.search.incident.runs import IncidentRuns
from scrimmage.search.incident.writing import bodies_folder, write_scenario
from scrimmage.search.retold.matches import agents_for
from scrimmage.search.retold.phrases import common
from scrimmage.search.retold.scripting import open_ended, script_of
from scrimmage.search.retold.turns import without_usage
from scrimmage.spec import read
from scrimmage.suite.importing import import_run
from scrimmage.suite.pool import Pool
from scrimmage.suite.store import Store
from scrimmage.text.words import listing, slug


class Draft(Struct, frozen=True):
    scenario: Scenario
    calls: int
    """How many model calls were recorded."""
    gaps: list[str]
    """What the recording lacks, and where the scenario's run differs from it."""
    result: Result | None = None
    """Of that run. None if there is no program."""
    is_faithful: bool = True
    """The run made every recorded model call, and ended as the recorded one did."""


class _Likeness(NamedTuple):
    replies: bool
    checks: bool
    ending: bool


def draft_from(sources: list[Path], given: Scenario | None, file: Path, tell: Callable[[str], None]) -> Draft:
    """`given` starts the program. A run that Scrimmage made knows that itself."""
    store = Store(None, shared=True)
    folder = _stored(sources, store)
    recording = Recording(History.load(folder.path))
    is_imported = run_info(recording.history).mode == "import"
    if not recording.turns and (given or recording.is_a_trace):
        raise UsageError(f"{sources[0]} has no model call, so there is nothing to script; trace the model's client too")
    file.parent.mkdir(parents=True, exist_ok=True)
    if is_imported and given is None:
        draft = _without_a_program(recording, file)
    else:
        start = _as_a_new_test(given or _own_scenario(folder), file)
        with _removed_on_failure(file), Pool(1, adopt=True) as pool:
            runs = IncidentRuns(pool, store, recording, tell)
            if given or recording.is_a_trace:
                draft = _from_trace(recording, start, runs, file)
            else:
                draft = _from_stored_run(recording, Result.load(folder), start, runs, file)
        runs.discard_all_but_the_latest()
    origin = f"Made by scrimmage init from {listing([source.resolve().name for source in sources])}."
    write_scenario(draft.scenario, file, [origin, *(f"- {gap}" for gap in draft.gaps)])
    return draft


@contextmanager
def _removed_on_failure(file: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        file.unlink(missing_ok=True)
        shutil.rmtree(bodies_folder(file), ignore_errors=True)
        raise


def _from_trace(recording: Recording, start: Scenario, runs: IncidentRuns, file: Path) -> Draft:
    if not start.rules:
        start = replace(start, rules=[read(Rule, "no_loops")])
    scenario, model = played(recording, start, runs.play)
    if len(model.unasked) == len(recording.calls):
        raise UsageError(gaps.why_nothing_was_played(model, runs.latest))
    if scenario.run and scenario.expected == Expected():
        scenario = replace(scenario, expected=_expected(model))
    candidates = retellings(scenario, model.trial, model.pairs)
    draft = _tried(candidates, recording, model.trial, _broken(runs.latest), runs, file)
    notes = [*draft.gaps, *gaps.made_up(model)]
    if recording.is_a_trace:
        notes = [*gaps.in_the_trace(recording), *notes, *gaps.unforeseen_failure(recording, runs.latest)]
    if other_ending := gaps.other_ending(recording, model.trial):
        return replace(draft, gaps=[*notes, other_ending], is_faithful=False)
    return replace(draft, gaps=notes)


def _from_stored_run(
    recording: Recording, stored: Result | None, start: Scenario, runs: IncidentRuns, file: Path
) -> Draft:
    candidates = retellings(start, recording, dict(zip(recording.turns, recording.calls, strict=True)))
    return _tried(candidates, recording, recording, _broken(stored) if stored else None, runs, file)


def _tried(
    candidates: list[Scenario],
    recording: Recording,
    model: Recording,
    broken: set[str] | None,
    runs: IncidentRuns,
    file: Path,
) -> Draft:
    """The first candidate whose run is most like the `model` run, which broke these checks if that is known."""
    replies = replies_of(model)
    ending = ending_of(model)

    def likeness(scenario: Scenario) -> _Likeness:
        write_scenario(scenario, file)
        run = runs.run(file, model)
        breaks_the_same = broken in (None, _broken(runs.latest))
        return _Likeness(replies_of(run) == replies, breaks_the_same, ending_of(run) == ending)

    tried = []
    for candidate in candidates:
        scenario = _as_a_regression(candidate) if broken else candidate
        tried.append((likeness(scenario), scenario))
        if all(tried[-1][0]):
            break
    alike, best = max(tried, key=itemgetter(0))
    if best is not scenario:
        alike = likeness(best)
    unmet = [failure.message for failure in runs.latest.failures if failure.check == CHECK and not best.regression_of]
    if unmet:
        best = replace(best, strict=False)
        alike = likeness(best)
    comparison = Comparison(recording, Recording(History.load(runs.latest.dir)))
    notes = [*gaps.redacted(best), *comparison.differences()]
    notes += [f"the test is not strict, since {message}" for message in unmet[:1]]
    if broken is not None and broken != _broken(runs.latest):
        notes.append(f"the recorded run {_verdict(broken)}, but this one {_verdict(_broken(runs.latest))}")
    is_faithful = alike.replies and alike.checks and not comparison.went_another_way
    return Draft(best, len(recording.calls), notes, runs.latest, is_faithful)


def _without_a_program(recording: Recording, file: Path) -> Draft:
    turns = without_usage(named(dict(zip(recording.turns, recording.calls, strict=True))))
    start = Scenario(agents=agents_for(turns, {}), script=script_of(turns), outside={}, rules=[read(Rule, "no_loops")])
    notes = [
        *gaps.in_the_trace(recording),
        *gaps.redacted(start),
        "a trace does not say how its program starts: add `run`, or give init the command after --",
    ]
    return Draft(_as_a_new_test(replace(start, scenario_dir=os.getcwd()), file), len(recording.calls), notes)


def _stored(sources: list[Path], store: Store) -> RunFolder:
    """A trace is imported first."""
    runs = [source for source in sources if source.is_dir() or RunFolder(source.parent).history == source]
    if runs and len(sources) > 1:
        raise UsageError(f"{runs[0]} is a stored run, so name it alone; only trace files make one run together")
    return RunFolder.find(runs[0]) if runs else RunFolder(import_run(sources, store.path, None).dir)


def _own_scenario(folder: RunFolder) -> Scenario:
    if not folder.scenario.exists():
        raise UsageError(f"{folder.path} has no scenario.json; give the program's command after --")
    scenario = load_stored(folder)
    if not scenario.folder.is_dir():
        raise UsageError(f"the run's folder {scenario.folder} is not here; give the program's command after --")
    job = Job(scenario, str(folder.path))
    return with_private_values(job, {}, find_credentials(job)).scenario  # Those that its own file has in `env`.


def _as_a_new_test(scenario: Scenario, file: Path) -> Scenario:
    models = scenario.models
    if not models.cassette and scenario.cassette.exists():  # The default goes by the test's id, which changes.
        models = replace(models, cassette=os.path.relpath(scenario.cassette, scenario.folder))
    return replace(scenario.as_test_of_its_own(file.stem), strict=True, models=models)


def _as_a_regression(scenario: Scenario) -> Scenario:
    """A fix may do away with some requests, and add others."""
    return open_ended(replace(scenario, regression_of=scenario.regression_of or slug(scenario.name)))


def _expected(played: Comparison) -> Expected:
    """The latest recorded reply that the program printed."""
    printed = played.trial.history.output()
    for turn in reversed([turn for turn, recorded in played.pairs.items() if recorded and recorded.outcome]):
        said = [turn.reply.text, *(text_in(call.args) for call in turn.reply.calls)] if turn.reply else []
        phrases = (phrase for text in said if text for phrase in common([text, printed]) if " " in phrase)
        if phrase := next(phrases, None):
            return Expected(stdout=TextMatcher([phrase]))
    return Expected()


def _broken(result: Result) -> set[str]:
    return {failure.check for failure in result.failures} - {CHECK}


def _verdict(broken: set[str]) -> str:
    return f"broke {listing(sorted(broken))}" if broken else "passed"
