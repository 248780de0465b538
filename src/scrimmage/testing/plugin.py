"""The pytest plugin. Every pytest beside Scrimmage loads it, so it imports nothing until it is used."""

import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Generator, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from scrimmage.testing.board import LocalBoard
    from scrimmage.testing.gateway import ScriptedGateway
    from scrimmage.testing.ownership import Ownership

_TELLING_KEY = rb"""["']?(?:run|steps|agents|faults|ex[pe]\w*t\w*|rul\w*|cases?)["']? *:"""
_TELLING_ANYWHERE = rb"""\$\{?(?:SCENARIO_DIR|SCRIMMAGE_)|\b(?:rules|faults|violates|agents|script)["']? *:"""
_MOST_LISTED = 10

_NOTES = pytest.StashKey[Path]()
"""A folder that all the processes of one pytest session share. It is made on first use."""

_OWNERSHIP: "pytest.StashKey[Ownership]" = pytest.StashKey()
_NOT_RUN = pytest.StashKey[set[str]]()
_GATEWAY = pytest.StashKey["ScriptedGateway"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("scrimmage").addoption(
        "--scrimmage-args",
        default="",
        metavar="ARGS",
        help="more options for each scenario's `scrimmage run`, as in --scrimmage-args='--repeat 3'",
    )
    parser.getgroup("scrimmage").addoption(
        "--scrimmage-update", action="store_true", help="rewrite the files that prompts_unchanged compares with"
    )
    parser.addini("scrimmage_files", "globs of scenario files; with a leading !, of other tools' files", type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "scrimmage: a test from a scenario file")
    config.addinivalue_line("markers", "scrimmage_unanswered: scrimmage_gateway may leave a request unanswered")
    config.stash[_NOT_RUN] = set()
    if notes := getattr(config, "workerinput", {}).get("scrimmage_notes"):
        config.stash[_NOTES] = Path(notes)
    else:
        notes = config.stash[_NOTES] = Path(tempfile.gettempdir(), f"scrimmage-pytest-{os.urandom(8).hex()}")
        config.add_cleanup(lambda: shutil.rmtree(notes, ignore_errors=True))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["scrimmage_notes"] = str(node.config.stash[_NOTES])


@pytest.hookimpl(hookwrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Generator[None, Any, None]:
    """It wraps the other plugins' hooks, to see whether one of them collects the file."""
    outcome = yield
    if outcome.excinfo or file_path.suffix.lower() not in (".yaml", ".yml"):
        return
    others = outcome.get_result()
    if _is_ours(file_path, parent.session, claimed=bool(others)):
        from scrimmage.testing.collection import ScenarioFile

        ours = ScenarioFile.from_parent(parent, path=file_path, notes=parent.config.stash[_NOTES])
        outcome.force_result([*others, ours])


def _is_ours(file: Path, session: pytest.Session, claimed: bool) -> bool:
    """A file that only may be ours is noted for the summary."""
    config = session.config
    name = os.path.relpath(file, config.rootpath)
    for glob in reversed(config.getini("scrimmage_files")):
        if fnmatchcase(name, os.path.normpath(glob.removeprefix("!")).replace("**/", "*")):
            return not glob.startswith("!")
    named = session.isinitpath(file)
    if not (named or _has_telling_key(file)):
        return False
    from scrimmage.testing.ownership import Owner, Ownership

    owner = config.stash.setdefault(_OWNERSHIP, Ownership(config.rootpath)).owner(file, named, claimed)
    if owner is Owner.UNKNOWN:
        config.stash[_NOT_RUN].add(name)
    return owner is Owner.SCRIMMAGE


def _has_telling_key(file: Path) -> bool:
    """A glance at the text, which spares most projects our imports and a parse of all their YAML."""
    try:
        with file.open("rb") as stream:
            raw = stream.read(2**24)
    except OSError:
        return False
    text = raw.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")  # Without its zeros, UTF-16 reads as ASCII.
    text = text.replace(b"\r", b"\n")
    if re.search(_TELLING_ANYWHERE, text):
        return True
    first = re.search(rb"""^( *)([\w"'{])""", text, re.MULTILINE)
    if first is None:
        return False
    before = rb"[{,]\s*" if first[2] == b"{" else b"^" + first[1]
    return re.search(before + _TELLING_KEY, text, re.MULTILINE | re.IGNORECASE) is not None


def pytest_sessionfinish(session: pytest.Session) -> None:
    """Under pytest-xdist the workers collect, and another process writes the summary."""
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["scrimmage_not_run"] = list(session.config.stash[_NOT_RUN])


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    output = getattr(node, "workeroutput", {})  # A worker that crashed has none.
    node.config.stash[_NOT_RUN].update(output.get("scrimmage_not_run", []))


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    """Not a warning, which a filter could hide, or turn into an error that stops the suite."""
    files = sorted(config.stash[_NOT_RUN])
    if not files:
        return
    terminalreporter.section("Scrimmage did NOT RUN these files", yellow=True, bold=True)
    for file in files[:_MOST_LISTED]:
        terminalreporter.line(file)
    if len(files) > _MOST_LISTED:
        terminalreporter.line(f"and {len(files) - _MOST_LISTED} more")
    terminalreporter.line("They look like scenarios, but may be another tool's. Say which in pytest's configuration:")
    terminalreporter.line("  scrimmage_files = GLOB     to opt in and run them, as in scenarios/*.yaml")
    terminalreporter.line("  scrimmage_files = !GLOB    to leave them alone")


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """Runs after a test that raised nothing, so that the test itself fails, and not its teardown."""
    gateway = item.stash.get(_GATEWAY, None)
    if gateway is None or item.get_closest_marker("scrimmage_unanswered"):
        return
    from scrimmage.history.payloads.run import ObservedFailure, ObservedWarning

    history = gateway.history
    if unanswered := [failure.message for failure in ObservedFailure.all(history)]:
        fix = "Script an answer, or mark the test with scrimmage_unanswered if it means this."
        pytest.fail("\n".join(["The test went on after a request that got no answer:", *unanswered, fix]), False)
    for warning in ObservedWarning.all(history):
        warnings.warn(warning.message, stacklevel=1)


@pytest.fixture
def scrimmage_gateway(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator["ScriptedGateway"]:
    """A scripted model. The providers' variables point at it, so a client made in the test finds it."""
    from scrimmage.testing.gateway import ScriptedGateway

    with ScriptedGateway() as gateway:
        for name, value in gateway.env().items():
            monkeypatch.setenv(name, value)
        request.node.stash[_GATEWAY] = gateway
        yield gateway
    del request.node.stash[_GATEWAY]


@pytest.fixture
def scrimmage_board() -> Iterator["LocalBoard"]:
    """An empty board."""
    from scrimmage.testing.board import LocalBoard

    with LocalBoard() as board:
        yield board
