"""The options that the commands which run tests share, and what they stand for."""

import os
import shlex
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from scrimmage.errors import UsageError
from scrimmage.scenario.load import Test
from scrimmage.spec import Invalid, seconds
from scrimmage.suite.selection import Selection
from scrimmage.suite.suite import Overrides, Suite, load_suite

if TYPE_CHECKING:
    from scrimmage.suite.executor import Executor

MODES = ("script", "live", "record", "replay", "direct", "improvise")


def add_selection(parser: ArgumentParser, required: bool = True) -> None:
    """PATH…, -k, --id, --tag, --category, --priority and --shard."""
    parser.add_argument(
        "paths", nargs="+" if required else "*", metavar="PATH", help="scenario files, or folders of them"
    )
    group = parser.add_argument_group("selection (each may be given more than once; dependencies come along)")
    for flag, name, metavar, help in [
        ("-k", "keywords", "TEXT", "tests whose name or id contains this"),
        ("--id", "ids", "ID", "the test with this id"),
        ("--tag", "tags", "TAG", "tests with this tag"),
        ("--category", "categories", "NAME", "tests in this category"),
    ]:
        group.add_argument(flag, dest=name, action="append", default=[], metavar=metavar, help=help)
    group.add_argument(
        "--priority",
        dest="priorities",
        action="append",
        default=[],
        type=str.lower,
        choices=("critical", "high", "medium", "low"),
        help="tests of this priority",
    )
    parser.add_argument("--shard", type=_shard, metavar="I/N", help="do only part I of N, as in a CI matrix")


def add_execution(parser: ArgumentParser, models: bool = True, jobs: str = "1") -> None:
    """-j, --on, --seed, --models and --warm. `jobs` tells the default of -j."""
    parser.add_argument(
        "-j", "--jobs", type=_jobs, metavar="N", help=f"runs at once, or auto for one a core (default {jobs})"
    )
    parser.add_argument("--on", metavar="dask://HOST:PORT", help="send the runs to a Dask cluster")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="the first run's seed (default 1)")
    if models:
        parser.add_argument("--models", type=str.lower, choices=MODES, help="where replies come from, in every test")
    parser.add_argument(
        "--warm", action=BooleanOptionalAction, help="import a Python team's packages once, and fork each run"
    )


def add_strict(parser: ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", help="fail a test if something that it mentions met nothing")


def add_output(parser: ArgumentParser) -> None:
    """--out, --json, --junit, --keep and --time-scale."""
    parser.add_argument("--out", metavar="DIR", help="where runs are stored (default: a new folder in .scrimmage)")
    parser.add_argument("--json", action="store_true", help="print only the summary, as one JSON object")
    parser.add_argument("--junit", type=output_file, metavar="FILE", help="also write a JUnit XML report")
    parser.add_argument("--keep", action="store_true", help="keep each workspace in its run's folder")
    parser.add_argument(
        "--time-scale",
        type=_scale,
        metavar="X",
        help="multiply every timeout by this (default: $SCRIMMAGE_TIME_SCALE, or 1)",
    )


def suite_for(options: Namespace, overrides: Overrides) -> Suite:
    """What the options of `add_selection` name."""
    return load_suite(options.paths, selection_for(options), overrides, options.shard)


def selection_for(options: Namespace) -> Selection:
    return Selection(options.keywords, options.ids, options.tags, options.categories, options.priorities)


def executor_for(options: Namespace) -> "Executor":
    """What the options of `add_execution` name."""
    if options.on:
        from scrimmage.suite.cluster import Cluster

        return Cluster(options.on, options.jobs)
    from scrimmage.suite.pool import Pool

    return Pool(options.jobs or 1, adopt=True)


def time_scale(options: Namespace) -> float:
    try:
        return float(options.time_scale or _scale(os.environ.get("SCRIMMAGE_TIME_SCALE") or "1"))
    except ArgumentTypeError as error:
        raise UsageError(f"SCRIMMAGE_TIME_SCALE: {error}") from None


def rerun_command(test: Test, options: Namespace) -> str:
    """The shortest `scrimmage run` that runs this one test as it was run now."""
    words = ["scrimmage", "run"]
    if test.scenario.dependencies or test.renamed:  # It makes sense only beside the other files.
        words += [*options.paths, "--id", test.scenario.id]
    elif test.alone:
        words.append(str(test.file))
    else:
        words += [str(test.file), "--id", test.scenario.id]
    for name, default in {"models": None, "repeat": None, "seed": 1, "time_scale": None}.items():
        value = getattr(options, name)
        if value != default:
            words += [f"--{name.replace('_', '-')}", str(value)]
    if options.strict:
        words.append("--strict")
    return shlex.join(words)


def positive(text: str) -> int:
    """The type of an option that counts from 1."""
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise ArgumentTypeError(f'expected a whole number from 1, found "{text}"')
    return int(text)


def check_folder(path: str) -> None:
    """Before the search, whose findings would otherwise be lost."""
    nearest = next(folder for folder in [Path(path), *Path(path).parents] if os.path.lexists(folder))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UsageError(f"cannot save in {path}, since {nearest} is not a folder that can be written to")


def duration(text: str) -> float:
    """The type of an option that is a length of time."""
    try:
        if value := seconds(text):
            return value
    except Invalid:
        pass
    raise ArgumentTypeError(f'expected a time above 0, such as 2s or 500ms, found "{text}"')


def output_file(text: str) -> str:
    """The type of an option that names a file to write, so that a slip is found before the tests have run."""
    if os.path.isdir(text):
        raise ArgumentTypeError(f"{text} is a folder; name a file in it")
    return text


def _jobs(text: str) -> int:
    return cores() if text == "auto" else positive(text)


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _scale(text: str) -> float:
    try:
        if 0 < float(text) <= 1e6:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f'expected a number above 0, such as 2 or 0.5, found "{text}"')


def _shard(text: str) -> tuple[int, int]:
    index, _, total = text.partition("/")
    if not (index.isdecimal() and total.isdecimal() and 1 <= int(index) <= int(total)):
        raise ArgumentTypeError(f'expected I/N with I from 1 to N, such as 2/4, found "{text}"')
    return int(index), int(total)
