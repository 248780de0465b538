"""All that a scenario mentions, and which of it one run met."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from scrimmage.checks.unmatched import unmatched
from scrimmage.evidence import team
from scrimmage.evidence.mappings import mapping_mentions
from scrimmage.evidence.mention import Mention, Uses
from scrimmage.evidence.script import script_mentions
from scrimmage.evidence.sight import expected_by_steps, never_logged
from scrimmage.history import History, Verdict
from scrimmage.history.evidence import Evidence, Gap, cassette_key, key_of
from scrimmage.history.payloads.run import ObservedWarning, RunFinished
from scrimmage.history.tool_results import outcomes
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.steps import all_steps
from scrimmage.text.words import counted, listing

Verdicts = Sequence[tuple[str, Verdict]]

_EXPECTATIONS = ("stdout", "stderr", "logs", "events", "state.files", "state.database", "state.processes")
"""Those whose warnings are about evidence. That of `metrics` is a level that the user set."""


def survey(scenario: Scenario, history: History, verdicts: Verdicts, cut_short: bool = False) -> Evidence:
    gaps = [Gap(warning.key, warning.message) for warning in ObservedWarning.all(history) if warning.unmet]
    # A run that is steered to where it fails, or is cut short, is bound to leave much unused.
    own = [gap for gap in gaps if not gap.key]
    if scenario.regression_of:
        return Evidence(gaps=own)
    mentions = list(_mentions(scenario, history, verdicts))
    gaps += [Gap(mention.key, mention.miss) for mention in mentions if mention.miss]
    met = sorted({mention.key for mention in mentions} - {gap.key for gap in gaps})
    if not (cut_short or scenario.expectations.violates) and _went_wrong(history, verdicts):
        causes = [Gap("", miss) for miss in dict.fromkeys(one.miss for one in mentions if one.may_be_the_cause)]
        own += causes  # With no key, no other case excuses them.
        gaps = [gap for gap in gaps if Gap("", gap.message) not in causes] + causes
    if cut_short or not completed(history):
        return Evidence(met=met, gaps=own)
    return Evidence(True, met, gaps, "; ".join(_unexercised(scenario, history, mentions)))


def _went_wrong(history: History, verdicts: Verdicts) -> bool:
    return not completed(history) or any(verdict.outcome == "fail" for _, verdict in verdicts)


def completed(history: History) -> bool:
    finished = RunFinished.latest(history)
    return finished is not None and finished.reason == "completed"


def keys_of(scenario: Scenario) -> set[str]:
    """What a scenario mentions, without running it."""
    return {mention.key for mention in _mentions(scenario, History([]), [])}


def _wary_checks(scenario: Scenario) -> set[str]:
    """The checks whose warning means that they met nothing."""
    return {rule.name for rule in scenario.rules if rule.name not in ("python", "faults_fired")} | set(_EXPECTATIONS)


def _mentions(scenario: Scenario, history: History, verdicts: Verdicts) -> Iterator[Mention]:
    uses = Uses(history)
    return chain(
        team.agent_mentions(scenario, history),
        team.role_mentions(scenario, history),
        script_mentions(scenario, history, uses),
        mapping_mentions(scenario, history, uses),
        team.task_mentions(scenario, history),
        team.spelling_mentions(scenario, history),
        team.verify_mentions(scenario, history),
        team.tool_mentions(scenario, history),
        _cassette_mentions(scenario, uses),
        _outside_mentions(scenario, history, uses),
        _check_mentions(scenario, verdicts),
        _step_mentions(scenario, history),
        _answer_mentions(scenario, uses),
        _fault_mentions(scenario, verdicts),
    )


def _cassette_mentions(scenario: Scenario, uses: Uses) -> Iterator[Mention]:
    """The run itself reports what it left unplayed."""
    key = cassette_key(scenario.models.cassette or scenario.id)
    if not uses.lacks(key):
        yield Mention(key)


def _outside_mentions(scenario: Scenario, history: History, uses: Uses) -> Iterator[Mention]:
    if scenario.has_outside:
        from scrimmage.evidence.outside import outside_mentions

        yield from outside_mentions(scenario, history, uses)


def _check_mentions(scenario: Scenario, verdicts: Verdicts) -> Iterator[Mention]:
    for check in sorted(_wary_checks(scenario)):
        rules = [rule for rule in scenario.rules if rule.name == check]
        written = rules or getattr(scenario.expected, check.partition(".")[0], None)
        if written:
            yield from _remarks(check, key_of(check, written), "check", verdicts)


def _fault_mentions(scenario: Scenario, verdicts: Verdicts) -> Iterator[Mention]:
    """A fault with a `chance` may miss by luck, which says nothing about the scenario."""
    if scenario.faults and not any(fault.chance for fault in scenario.faults):
        yield from _remarks("faults_fired", key_of("faults", scenario.faults), "fault", verdicts)


def _remarks(check: str, key: str, noun: str, verdicts: Verdicts) -> Iterator[Mention]:
    """A check is met unless it passed with a warning."""
    yield Mention(key)
    for name, verdict in verdicts:
        if name == check and verdict.outcome == "pass" and verdict.message:
            shared_key = "" if verdict.details.get("of_this_run") else key  # Without one, no other run can excuse it.
            yield Mention(shared_key, f"{check}: {verdict.message}", noun)


def _step_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    """What a step's pattern has not met may be yet to come, so it is judged by the whole run."""
    for entry in expected_by_steps(scenario):
        doubt = "" if entry.find(history) else unmatched(history, entry).message
        yield Mention(key_of("expect", entry), doubt and f"steps: {doubt}", "check")


def _answer_mentions(scenario: Scenario, uses: Uses) -> Iterator[Mention]:
    for step in all_steps(scenario.steps):
        if step.whenever:
            key = key_of("whenever", step.whenever)
            miss = f"steps: `whenever` never answered, since the program never asked {step.whenever.output.spelt}"
            yield Mention(key, miss if uses.lacks(key) else "", "answer")


def _unexercised(scenario: Scenario, history: History, mentions: list[Mention]) -> Iterator[str]:
    ran = team.agents_that_ran(scenario, history)
    members = scenario.members
    if len(ran) < len(members):
        yield f"{len(ran)} of {counted(len(members), 'agent')} ran"
    for noun, count in Counter(mention.noun for mention in mentions if mention.miss and mention.noun).items():
        fate = "in doubt" if noun == "check" else "unused"
        yield f"{counted(count, noun)} {fate}"
    by_seq = outcomes(history)
    for tool, results in team.tool_results(history).items():
        if failures := sum(by_seq[event.seq] == "failure" for event, _ in results):
            yield f"{tool} failed {failures} of {len(results)}"
    if types := never_logged(scenario, history):
        yield f"{listing(types)} never logged"
