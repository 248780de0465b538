"""How far a run went as the recorded one did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property

from scrimmage.history.views import exited_with_error, model_calls
from scrimmage.models.recalled import Pairing, Recorded
from scrimmage.search.incident.recording import Recording, ToolRun
from scrimmage.search.retold.phrases import steady
from scrimmage.search.retold.tree import substance
from scrimmage.search.retold.turns import Turn
from scrimmage.text import volatile
from scrimmage.text.json_text import as_text
from scrimmage.text.words import counted, listing, quoted
from scrimmage.wire.model import Reply

_CONTEXT = 20
_CHANGING = volatile.any_of(
    volatile.UUID, volatile.ISO_DATE, volatile.TIME_OF_DAY, volatile.RUN_FOLDER, volatile.MEMORY_ADDRESS
)


class Comparison:
    def __init__(self, recording: Recording, trial: Recording) -> None:
        self.recording = recording
        self.trial = trial
        # A coding agent's side calls come or do not as it sees fit.
        own = [call for call, turn in zip(recording.calls, recording.turns, strict=True) if turn.lane != "side"]
        pairing = Pairing(own)
        self.pairs: dict[Turn, Recorded | None] = {
            turn: pairing.take(turn.prompt) for turn in trial.turns if turn.lane != "side"
        }
        self.unasked = list(pairing.left)

    @cached_property
    def tool_pairs(self) -> dict[ToolRun, ToolRun]:
        return counterparts(self.recording, self.trial)

    @cached_property
    def other_results(self) -> dict[ToolRun, ToolRun]:
        """The recorded tool calls that returned something else this time, each with its counterpart."""
        return {
            recorded: run
            for recorded, run in self.tool_pairs.items()
            if recorded.result and run.result is not None and not _is_the_same(recorded, run)
        }

    @property
    def added(self) -> list[Turn]:
        return [turn for turn, recorded in self.pairs.items() if recorded is None]

    @property
    def went_another_way(self) -> bool:
        has_failed_anew = any(run.failed != recorded.failed for recorded, run in self.other_results.items())
        return bool(self.unasked or self.added) or has_failed_anew

    def differences(self) -> Iterator[str]:
        if self.unasked:
            first = self.unasked[0]
            said = first.outcome.text if isinstance(first.outcome, Reply) else ""
            what = quoted(first.prompt.text or said or "(no text)")
            calls = counted(len(self.unasked), "recorded model call")
            yield f"the program never made {calls}, such as {first.agent}'s {what}"
            is_a_fresh_start = first.follows is None and first.agent == self.recording.calls[0].agent
            if is_a_fresh_start and self.recording.is_a_trace and len(self.unasked) >= len(self.pairs):
                yield "the trace may hold several runs of the program; export only one"
        if added := self.added:
            yield (
                f"the program made {counted(len(added), 'model call')} that the recording lacks, such as "
                f"{added[0].agent}'s {quoted(added[0].prompt.text)}"
            )
        yield from self._other_prompts()
        by_tool = {recorded.tool: (recorded, run) for recorded, run in reversed(self.other_results.items())}
        for tool, (recorded, run) in reversed(by_tool.items()):
            why = "; write its answer under `outside`" if run.outside else ""
            yield f"{tool} returned {_contrast(str(run.result), str(recorded.result))}{why}"
        for recorded in self._lost_results()[:1]:
            yield f"{recorded.tool} returned {quoted(str(recorded.result))} in the recording, but no model got that now"

    def _lost_results(self) -> list[ToolRun]:
        """Of a tool that is called in code, or whose result is passed on as user text."""
        seen = self.tool_pairs
        unseen = [one for one in self.recording.tools if one.result and (one not in seen or seen[one].result is None)]
        before = _read_by(self.recording.turns)
        now = _read_by(self.pairs)
        return [one for one in unseen if str(one.result) in before and str(one.result) not in now and not self.unasked]

    def _other_prompts(self) -> Iterator[str]:
        """Later ones follow from these."""
        pairs = [(turn, recorded.prompt) for turn, recorded in self.pairs.items() if recorded]
        for turn, prompt in pairs[:1]:
            if _differ(turn.prompt.opening, prompt.opening):
                yield f"the first request asks {_contrast(turn.prompt.opening, prompt.opening)}; give the same input"
        known = {call.prompt.system for call in self.recording.calls}  # In a pool, another agent may get the task.
        changed = {
            turn.agent: (turn.prompt.system, one.system) for turn, one in pairs if turn.prompt.system not in known
        }
        changed = {agent: texts for agent, texts in changed.items() if _differ(*texts)}
        if changed:
            example = _contrast(*next(iter(changed.values())))
            yield f"the instructions of {listing(list(changed))} have changed: {example}"


def _read_by(turns: Iterable[Turn]) -> str:
    return "\n".join(
        {message.text for turn in turns for message in turn.prompt.messages if message.role != "assistant"}
    )


def counterparts(recording: Recording, trial: Recording) -> dict[ToolRun, ToolRun]:
    """For each recorded tool call, the trial's with the same arguments. Of several, the first goes to the first."""
    has_arguments = any(run.args for run in recording.tools)

    def key(run: ToolRun) -> tuple[str, str]:
        return run.tool, steady(as_text(run.args)) if has_arguments else ""

    runs = defaultdict(list)
    for run in reversed(trial.tools):
        runs[key(run)].append(run)
    return {recorded: runs[key(recorded)].pop() for recorded in recording.tools if runs[key(recorded)]}


def replies_of(run: Recording) -> list[str]:
    """What its models said and how they failed, in no order and to whichever agent."""
    failures = [str(call.failure.status) for call in model_calls(run.history) if call.failure]
    said = [steady(substance(turn.reply).decode()) for turn in run.turns if turn.reply and turn.lane != "side"]
    return sorted([*said, *failures])


def ending_of(run: Recording) -> str:
    """The last words of a program that failed."""
    if not exited_with_error(run.history):
        return ""
    last_line = run.history.output("main", "stderr").strip().rpartition("\n")[2]
    return steady(last_line)


def _is_the_same(recorded: ToolRun, run: ToolRun) -> bool:
    """A trace has a tool's exception, and the gateway what the framework made of it."""
    if recorded.failed and run.failed:
        return True
    return _CHANGING.sub("", str(recorded.result)) == _CHANGING.sub("", str(run.result))


def _differ(actual: str, recorded: str) -> bool:
    """A trace may have only a part of a text, and has other dates and ids."""
    return bool(actual) and "".join(steady(recorded).split()) not in "".join(steady(actual).split())


def _contrast(actual: str, recorded: str) -> str:
    """From a little before the place where they part."""
    same = SequenceMatcher(None, actual[:2000], recorded[:2000], autojunk=False).get_matching_blocks()[0]
    start = max(same.size - _CONTEXT, 0) if same.a == same.b == 0 else 0
    dots = "…" if start else ""
    return f"{quoted(dots + actual[start:])}, where the recording has {quoted(dots + recorded[start:])}"
