"""`--update`: writes the file of `prompts_unchanged` from a test's stored runs, wherever those were made."""

import os
from pathlib import Path

from msgspec.structs import replace

from scrimmage.atomic import write_atomically
from scrimmage.checks.prompt_changes import prompts_of, short_diff
from scrimmage.checks.prompt_file import TITLE, Entry, parsed, written
from scrimmage.errors import reason
from scrimmage.history import Failure, History, Result
from scrimmage.history.payloads.watched import ObservedPrompts
from scrimmage.report.console import Console
from scrimmage.scenario.model import Scenario
from scrimmage.suite.outcomes import in_order, last_attempts
from scrimmage.text.terminal import one_line

_CHECK = "prompts_unchanged"


class _Unwritten(Exception):
    """Why the file cannot be written."""


class Updater:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._claims: dict[Path, tuple[str, list[Entry]]] = {}
        """For each file, the first test that has it, and its prompts."""

    def update(self, scenario: Scenario, results: list[Result]) -> list[Result]:
        """Returns the results, of which the last tells of whatever kept the file from being written."""
        if not scenario.prompts_rule:
            return results
        results = in_order(results)
        *earlier, last = results
        finals = last_attempts(results)
        if not all(result.status == "PASS" and _CHECK in result.checks for result in finals):
            remark = f"{scenario.prompts_file} was left as it is, since the test did not pass in a whole run"
            return [*earlier, replace(last, warnings=[*last.warnings, remark])]
        try:
            self._write(scenario, finals)
        except _Unwritten as why:
            failure = Failure(_CHECK, f"{scenario.prompts_file} was not written: {why}")
            last = replace(last, status="FAIL", failures=[failure], checks=last.checks | {_CHECK: "fail"})
            last.save()
        return [*earlier, last]

    def _write(self, scenario: Scenario, results: list[Result]) -> None:
        assert scenario.prompts_rule
        histories = [History.load(result.dir) for result in results]
        committed = ObservedPrompts.latest(histories[0])
        if not (committed and committed.update):
            return
        sent, *repeats = (prompts_of(history, scenario.prompts_rule.ignore) for history in histories)
        for other in repeats:
            _must_agree(sent, other, "the repeats sent different prompts; name what varies under `ignore`")
        file = Path(os.path.realpath(scenario.folder / scenario.prompts_file))
        owner, claimed = self._claims.setdefault(file, (scenario.name, sent))
        _must_agree(claimed, sent, f'"{owner}" has the same file and other prompts; give each test its own `file`')
        try:
            if _is_stale(file, sent):
                file.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(file, written(sent).encode())
                self._console.line(one_line(f"wrote {os.path.relpath(file)}"))
        except OSError as error:
            raise _Unwritten(reason(error)) from None


def _must_agree(one: list[Entry], other: list[Entry], complaint: str) -> None:
    if set(one) != set(other):
        raise _Unwritten("\n".join([complaint, *short_diff(one, other)]))


def _is_stale(file: Path, sent: list[Entry]) -> bool:
    if not file.exists():
        return True
    text = file.read_text("utf-8", "replace")
    if text.strip() and TITLE not in text:
        raise _Unwritten("it holds something other than prompts; remove it, or name another `file`")
    return set(parsed(text)) != set(sent)
