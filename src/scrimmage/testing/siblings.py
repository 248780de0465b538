"""Judges what a file's cases share. Under pytest each case is a `scrimmage run` of its own, which cannot."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec

from scrimmage.atomic import write_atomically
from scrimmage.evidence.ledger import CHECK, Ledger
from scrimmage.history import Result, RunFolder
from scrimmage.scenario.load import Test
from scrimmage.suite.settlement import Settlement


class Unused(NamedTuple):
    """Something that no case used, now that each case which has it has run."""

    message: str
    strict: bool


class Siblings:
    """The cases leave notes for each other in a folder, since pytest-xdist may run them in different processes."""

    def __init__(self, test: Test, notes: Path) -> None:
        self._test = test
        self._notes = notes

    def settled_by(self, runs: Sequence[Path]) -> list[Unused]:
        """Takes this test's runs. Returns the gaps that waited for nothing else."""
        if len(self._test.cases) < 2:
            return []
        own = self._test.scenario.name
        self._write(own, runs)
        everyone = {case.name: self._read(case.name) for case in self._test.cases}
        earlier = set(self._unused(everyone | {own: []}))
        return [unused for unused in dict.fromkeys(self._unused(everyone)) if unused not in earlier]

    def _unused(self, results: Mapping[str, list[Result]]) -> Iterator[Unused]:
        ledger = Ledger(self._test)
        settlements = [(case, Settlement(ledger, case, results[case.name])) for case in self._test.cases]
        for case, settlement in settlements:
            if CHECK in case.expectations.violates:
                continue
            for alone, together in zip(results[case.name], settlement.settle(), strict=True):
                for warning in together.warnings:
                    if warning not in alone.warnings:
                        yield Unused(warning, strict=CHECK in alone.checks)

    def _note(self, name: str) -> Path:
        return self._notes / sha256(ascii((self._test.file.absolute(), name)).encode()).hexdigest()

    def _write(self, name: str, runs: Sequence[Path]) -> None:
        self._notes.mkdir(mode=0o700, exist_ok=True)
        write_atomically(self._note(name), msgspec.json.encode([str(run) for run in runs]))

    def _read(self, name: str) -> list[Result]:
        note = self._note(name)
        if not note.exists():
            return []
        runs = msgspec.json.decode(note.read_bytes(), type=list[str])
        return [result for result in map(_result_in, runs) if result]


@cache
def _result_in(run: str) -> Result | None:
    return Result.load(RunFolder(run))
