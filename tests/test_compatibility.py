"""The two promises: what a release offered keeps working, and what it stored keeps opening.

Lines may be added to fixtures/offered.txt, and never changed or removed. The same goes for fixtures/stored.
"""

import argparse
import inspect
import json
import shutil
import sqlite3
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest

from scrimmage.cli.overview import COMMANDS
from scrimmage.history import History
from scrimmage.scenario.config import QualityGates
from scrimmage.scenario.model import Scenario
from scrimmage.spec import Named, Spec
from scrimmage.spec.base import keys_of

FIXTURES = Path(__file__).parent / "fixtures"
PUBLIC_MODULES = ["scrimmage", "scrimmage.testing", "scrimmage.agent", "scrimmage.proposals"]


def python_names():
    def signature(name, function):
        yield name
        try:
            parameters = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            return
        for place, parameter in enumerate(p for p in parameters if p.name not in ("self", "cls")):
            yield f"{name}({parameter.name}{'' if parameter.kind is parameter.KEYWORD_ONLY else f' at {place}'})"

    for module in map(import_module, PUBLIC_MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            raised = inspect.isclass(thing) and issubclass(thing, Exception)  # Users catch these, and make none.
            yield from [f"{module.__name__}.{name}"] if raised else signature(f"{module.__name__}.{name}", thing)
            for member in vars(thing) if inspect.isclass(thing) else ():
                if not member.startswith("_"):
                    yield from signature(f"{module.__name__}.{name}.{member}", getattr(thing, member))


def flags(parser):
    yield parser.prog
    for action in parser._actions:
        yield from (f"{parser.prog} {flag}" for flag in action.option_strings if flag not in ("-h", "--help"))
        if isinstance(action, argparse._SubParsersAction):
            for inner in action.choices.values():
                yield from flags(inner)


def commands():
    for name in COMMANDS:
        parser = argparse.ArgumentParser(f"scrimmage {name}")
        import_module(f"scrimmage.cli.{'import_' if name == 'import' else name}").arguments(parser)
        yield from flags(parser)


def keys(shape, path, seen):
    """A shape that is used in several places is spelt out at the first."""
    if get_origin(shape) is Literal:
        yield from (f"{path}={choice}" for choice in get_args(shape))
    elif get_origin(shape):
        for inner in get_args(shape):
            yield from keys(inner, path, seen)
    elif inspect.isclass(shape) and issubclass(shape, Spec) and shape not in seen:
        seen.add(shape)
        if issubclass(shape, Named):
            inner = {name: shape.shape(name) for name in sorted(shape.choices())}
        else:
            inner = {key: field.type for key, field in keys_of(shape).items()}
        for key, part in inner.items():
            yield f"{path}.{key}"
            yield from keys(part, f"{path}.{key}", seen)


def offered():
    files = [*keys(Scenario, "scenario", set()), *keys(QualityGates, "quality_gates", set())]
    return sorted({*python_names(), *commands(), *files})


def test_what_is_offered_is_pinned():
    pinned, now = set((FIXTURES / "offered.txt").read_text().splitlines()), set(offered())
    assert sorted(pinned - now) == [], "a release offered these, so they must stay"
    assert sorted(now - pinned) == [], "add these to fixtures/offered.txt if they are to be kept for ever"


@pytest.fixture(params=sorted(path.name for path in (FIXTURES / "stored").iterdir()))
def stored(project, request):
    shutil.copytree(FIXTURES / "stored" / request.param, project.path, dirs_exist_ok=True)
    return project


def test_a_stored_history_opens_whole_and_is_judged_as_it_was(stored):
    run = stored.path / "suite/reviews-itself"
    history = History.load(run)
    assert len(history) == len((run / "history.jsonl").read_text().splitlines())
    assert history.content_list(history.of("model.requested")[0].data["messages"])[0]["text"] == "PLAN a calculator"
    judged = stored.scrimmage("check", run, "--json")
    assert judged.test["checks"] == json.loads((run / "result.json").read_text())["checks"], judged
    assert list(judged.broken) == ["reviewer_is_not_author"]


def test_a_stored_summary_is_reported(stored):
    outcome = stored.scrimmage("report", "suite", "--json")
    assert outcome.json["pass_hat_k"]["1"] == 0.5, outcome


def test_a_stored_cassette_replays(stored):
    outcome = stored.run(stored.path / "recorded/team.yaml", "--models", "replay")
    assert (outcome.code, outcome.test["warnings"]) == (0, []), outcome


def test_a_stored_proposals_database_opens(stored):
    [proposal] = stored.scrimmage("proposals", "list", "--db", "proposals.db", "--json").json["proposals"]
    assert proposal["status"] == "approved" and "search_docs" in json.dumps(proposal)


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("suite/sound/history.jsonl", "show suite/sound"),
        ("suite/summary.json", "report suite"),
        ("recorded/cassettes/team.json", "run recorded --models replay"),
        ("proposals.db", "proposals list --db proposals.db"),
    ],
)
def test_a_file_from_a_newer_release_is_refused_naming_both_versions(stored, file, command):
    path = stored.path / file
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 99")
    else:
        path.write_text(path.read_text().replace('"format":1', '"format":99').replace('"format": 1', '"format": 99'))
    outcome = stored.scrimmage(*command.split())
    assert outcome.code and "format 99" in outcome.stdout + outcome.stderr, outcome
    assert "up to format" in outcome.stdout + outcome.stderr
