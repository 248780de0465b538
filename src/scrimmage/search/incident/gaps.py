"""What a recording lacks, and what stands in for it, in words."""

import re
from collections import defaultdict
from collections.abc import Iterator

from scrimmage.history import Result
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.outside import HttpRequested
from scrimmage.history.payloads.run import ObservedWarning
from scrimmage.history.payloads.traces import ObservedSpan
from scrimmage.scenario.model import Scenario
from scrimmage.search.incident.comparison import Comparison, ending_of
from scrimmage.search.incident.guesses import has_failed, stated_status
from scrimmage.search.incident.recording import Recording
from scrimmage.text import volatile
from scrimmage.text.words import counted, listing, quoted
from scrimmage.wire.model import Refusal


def in_the_trace(recording: Recording) -> Iterator[str]:
    """As far as that shows without running anything."""
    calls = counted(len(recording.calls), "model call")
    yield from (warning.message for warning in ObservedWarning.all(recording.history))
    if unknown := sum(call.outcome is None for call in recording.calls):
        yield f"the trace lacks the reply to {unknown} of {calls}"
    unknown = sum(not call.prompt.messages for call in recording.calls)
    if unknown:
        yield f"the trace lacks the prompt of {unknown} of {calls}"
    if unknown == len(recording.calls) and any(not run.args for run in recording.tools):
        yield "it may lack the arguments of tool calls too, so those that a tool requires are made up"


def redacted(scenario: Scenario) -> Iterator[str]:
    if re.search(volatile.REDACTION, repr([scenario.script, scenario.outside, scenario.mcp])):
        yield "a key or a password in the recording is left out, and the scenario has [redacted] in its place"
    if names := [name for name, value in scenario.env.items() if re.search(volatile.REDACTION, value)]:
        yield f"the stored run lacks the value of {listing(names)}; write it under `env`"


def made_up(played: Comparison) -> Iterator[str]:
    answered = [recorded for turn, recorded in played.pairs.items() if turn.reply]
    if replies := sum(recorded is None or recorded.outcome is None for recorded in answered):
        yield f"the script has made-up replies for {counted(replies, 'model call')}"
    hosts: dict[str | None, dict[str, None]] = defaultdict(dict)
    for made in outside_calls(played.trial.history):
        if isinstance(made.call, HttpRequested) and made.ending:
            hosts[made.ending.answered_by][made.call.host] = None
    if hosts["scenario"] and played.recording.is_a_trace:
        inferred = listing(list(hosts["scenario"]))
        yield f"a trace has no HTTP bodies, so those of {inferred} are worked out from tools' results"
    failed = [recorded for recorded, run in played.tool_pairs.items() if run.outside and has_failed(recorded)]
    if guessed := list(dict.fromkeys(recorded.tool for recorded in failed if not stated_status(recorded))):
        yield f"the trace does not say with which HTTP status {listing(guessed)} failed, so that is a guess"
    if hosts["improvised"]:
        yield f"nothing in the trace tells what {listing(list(hosts['improvised']))} answered, so that is made up"


def other_ending(recording: Recording, run: Recording) -> str | None:
    """None if the run shows the error in which the trace ended, or if that ended in none."""
    errors = [span.error for span in ObservedSpan.all(recording.history) if span.error]
    if not errors:
        return None
    printed = run.history.output("main", "stdout") + run.history.output("main", "stderr")
    kind, _, message = errors[0].partition(": ")
    if any(part[:40] in printed for part in (kind, message) if part):
        return None
    if ending_of(run):
        return "this run ended in another error than the trace"
    return "this run does not show the trace's error: its cause is not in the trace, or it has been fixed"


def unforeseen_failure(recording: Recording, result: Result) -> Iterator[str]:
    has_ended_badly = result.status == "TIMEOUT" or result.checks.get("exit_code") == "fail"
    has_an_error = any(span.error for span in ObservedSpan.all(recording.history))
    if has_ended_badly and not (has_an_error or isinstance(recording.calls[-1].outcome, Refusal)):
        yield "the trace shows no error, so this run's came after its last span, or comes of something that it lacks"


def why_nothing_was_played(comparison: Comparison, result: Result) -> str:
    if comparison.trial.turns:
        asked = comparison.trial.turns[0].prompt
        traced = comparison.unasked[0].prompt
        why = (
            f"it asks {quoted(f'{asked.system} {asked.opening}')}, "
            f"and the trace begins with {quoted(f'{traced.system} {traced.opening}')}"
        )
    else:
        why = result.failures[0].message if result.failures else "it asked no model"
    calls = counted(len(comparison.unasked), "model call")
    return f"the program made none of the trace's {calls}: {why}\nto see the run: scrimmage show {result.dir}"
