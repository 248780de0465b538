"""Scenario files as pytest's tests."""

import os
import shlex
import subprocess
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import pytest

from scrimmage.errors import UsageError
from scrimmage.evidence.ledger import CHECK
from scrimmage.report.failures import explain
from scrimmage.report.style import Style
from scrimmage.report.summary import Summary, TestReport
from scrimmage.scenario.discovery import scenario_files
from scrimmage.scenario.load import Test, load
from scrimmage.spec import SpecError
from scrimmage.suite.outcomes import skip_reason
from scrimmage.suite.store import Store, new_folder
from scrimmage.testing.siblings import Siblings
from scrimmage.text.terminal import printable

_STORE = pytest.StashKey[Store]()


class ScenarioFile(pytest.File):
    def __init__(self, *, notes: Path, **keywords: Any) -> None:
        """`notes` is the folder through which its cases learn of each other's runs."""
        super().__init__(**keywords)
        self._notes = notes

    def collect(self) -> Iterator[pytest.Item]:
        sources = [self.path]
        try:
            tests = load(sources)
        except UsageError as error:
            try:
                sources = _with_neighbours(self.path)  # It may only depend on a test in a file beside it.
                tests = [test for test in load(sources) if test.file == self.path]
            except UsageError:
                raise self.CollectError(str(error)) from None
        for test in tests:
            name = test.scenario.name.partition(" :: ")[2] or test.scenario.name
            name = name.replace("::", ":")
            yield ScenarioTest.from_parent(self, name=name, test=test, sources=sources, notes=self._notes)


def _with_neighbours(file: Path) -> list[Path]:
    """The file, and the sound scenario files of its folder. One with mistakes may be another tool's."""
    neighbours = [neighbour for neighbour, _ in scenario_files([file.parent], [])]
    try:
        load(neighbours)
    except SpecError as error:
        mistaken = {problem.mark.file for problem in error.problems if problem.mark}
        neighbours = [neighbour for neighbour in neighbours if str(neighbour) not in mistaken]
    return [*neighbours, file]


class ScenarioTest(pytest.Item):
    """It runs the `scrimmage` command, since pytest may have threads, and a process with threads must not fork."""

    def __init__(self, *, test: Test, sources: list[Path], notes: Path, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.test = test
        self.sources = sources
        self._siblings = Siblings(test, notes)
        self.add_marker("scrimmage")
        self.extra_keyword_matches.update([test.scenario.name, *test.scenario.tags])
        if reason := skip_reason(test.scenario):
            self.add_marker(pytest.mark.skip(reason=reason))

    def runtest(self) -> None:
        stdout, stderr = self._run()
        if not stdout:
            pytest.fail(printable(stderr.decode(errors="replace").strip()), pytrace=False)
        reports = {report.test_id: report for report in msgspec.json.decode(stdout, type=Summary).tests}
        report = reports.get(self.test.scenario.id)
        if report is None:
            pytest.skip("--scrimmage-args leaves this test out")
        if report.status == "SKIP":
            self._warn(report.warnings)
            pytest.skip(report.skip_reason or "")
        self._judge(report)

    def _judge(self, report: TestReport) -> None:
        runs = [self.config.invocation_params.dir / run.dir for run in report.runs]
        shared = self._siblings.settled_by(runs)
        failure = explain(report, Style(width=120)) if report.failed else []
        fatal = [f"  {CHECK}: {printable(unused.message)}" for unused in shared if unused.strict]
        if fatal:
            failure = [*failure, f"No case of {self.path.name} used this, and `strict` is on:", *fatal]
        remarks = report.warnings + list(dict.fromkeys(unused.message for unused in shared))
        if report.flaky:
            remarks.append(f"passed only on attempt {report.attempts}")
        try:
            self._warn(remarks)
        finally:  # Under -W error a warning is raised, and must not hide the failure.
            if failure:
                pytest.fail("\n".join(failure), pytrace=False)

    def _warn(self, messages: list[str]) -> None:
        for message in messages:
            warnings.warn_explicit(printable(message), UserWarning, str(self.path), self.test.line)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.test.line - 1, self.test.scenario.name

    def _run(self) -> tuple[bytes, bytes]:
        config = self.config
        id = self.test.scenario.id
        here = config.invocation_params.dir
        if _STORE not in config.stash:
            config.stash[_STORE] = Store(new_folder(here))
        out = os.path.relpath(config.stash[_STORE].folder(id), here)
        command = [sys.executable, "-P", "-m", "scrimmage", "run", f"--id={id}", "--json", "--out", out]
        if config.getoption("scrimmage_update"):
            command.append("--update")
        command += [*shlex.split(config.getoption("scrimmage_args")), "--"]
        command += [os.path.relpath(source, here) for source in self.sources]
        env = dict(os.environ)
        env.pop("GITHUB_ACTIONS", None)  # pytest does the telling.
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, cwd=here, env=env, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe
        ) as process:
            try:
                return process.communicate()
            except BaseException:  # Ctrl-C, or a timeout of pytest's: the run must be gone before pytest goes on.
                process.terminate()
                process.communicate()
                raise
