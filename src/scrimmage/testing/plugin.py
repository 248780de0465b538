"""The pytest plugin. Every pytest beside Scrimmage loads it, so it imports nothing until it is used."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from scrimmage.testing.board import LocalBoard
    from scrimmage.testing.gateway import ScriptedGateway

_CHECKS_SOMETHING = re.compile(rb"""(?:^|[\r\xbf\xfe\xff])["']?(?:rules|expected|cases)["']? *:""", re.MULTILINE)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("scrimmage").addoption(
        "--scrimmage-args",
        default="",
        metavar="ARGS",
        help="more options for each scenario's `scrimmage run`, as in --scrimmage-args='--repeat 3'",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "scrimmage: a test from a scenario file")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".yaml", ".yml") or file_path.name.startswith("."):
        return None
    named = parent.session.isinitpath(file_path)
    try:
        with file_path.open("rb") as file:
            start = file.read(2**24).replace(b"\0", b"")  # Without its zeros, UTF-16 reads as ASCII.
    except OSError:
        return None
    if not (named or _CHECKS_SOMETHING.search(start)):
        return None
    from scrimmage.testing.collection import collector_for

    return collector_for(file_path, parent, named)


@pytest.fixture
def scrimmage_gateway(monkeypatch: pytest.MonkeyPatch) -> Iterator["ScriptedGateway"]:
    """A scripted model. The providers' variables point at it, so a client made in the test finds it."""
    from scrimmage.testing.gateway import ScriptedGateway

    with ScriptedGateway() as gateway:
        for name, value in gateway.env().items():
            monkeypatch.setenv(name, value)
        yield gateway


@pytest.fixture
def scrimmage_board() -> Iterator["LocalBoard"]:
    """An empty board."""
    from scrimmage.testing.board import LocalBoard

    with LocalBoard() as board:
        yield board
