"""Answers from the scenario's script."""

from collections import Counter
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.model_call import ModelCall
from scrimmage.history.evidence import step_keys
from scrimmage.history.secrets import Secrets
from scrimmage.models.dialects import translate
from scrimmage.models.lanes import stock_step
from scrimmage.models.script.cues import Authors, Cue, Position, Standing, locate
from scrimmage.models.script.steps import Filler, Line
from scrimmage.models.source import Play, Source, Unanswerable
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.script import Lane, Script, ScriptRule, ScriptStep
from scrimmage.spec import SpecError, read
from scrimmage.spec.python import load_function
from scrimmage.wire.model import Message, Prompt, Reply, ToolCall, Usage


class Scripted(Source):
    def __init__(
        self,
        script: Mapping[str, Script],
        folder: Path,
        agents: Mapping[str, Agent] = {},
        plays: Mapping[str, Play] = {},
        variables: Mapping[str, str] = {},
    ) -> None:
        self._script, self._plays, self._folder = script, plays, folder
        self._groups = {member: name for name, agent in agents.items() for member in agent.names(name)}
        self._filler = Filler(folder, variables)
        self._cues: dict[tuple[str, Lane], list[Cue]] = {}
        self._step_keys: dict[Cue, list[str]] = {}
        self._leads = {"main"}
        """The agents that have asked in their own right, and not only as another's subagent."""
        self._authors = Authors()
        # By the rule's identity, since agents that share a rule share its `times`.
        self._answered: Counter[int] = Counter()
        self._finishing: dict[int, tuple[int, ModelCall]] = {}

    async def answer(self, call: ModelCall) -> Outcome:
        if call.lane == "main":
            self._leads.add(call.agent)
        cues = self._cues.get((call.agent, call.lane))
        if cues is None:
            cues = self._cues[call.agent, call.lane] = self._cues_of(call.agent, call.lane, call.secrets)
        live = [cue for cue in cues if cue.rule.times is None or not self._is_retired(cue.rule)]
        stepped = [cue for cue in live if not cue.always]
        if len(live) < len(cues):
            stepped += [cue for cue in cues if not cue.always and cue not in live]
        standing = Standing([], call.prompt.text)
        if stepped:
            standing = locate(call.agent, stepped, call.prompt.messages, self._authors)
        if standing.readings and (at := standing.readings[0]).is_open:
            return self._say(call, at.cue.line(at.step, at.groups), at)
        for cue in live:
            may_start = standing.fresh or (cue.when is None and (cue.always or not standing.awaited))
            if may_start and (groups := cue.groups(standing.text)) is not None:
                line = self._play(cue.rule.python, call.prompt) if cue.rule.python else cue.line(0, groups)
                if line:
                    return self._say(call, line, Position(cue, 0, groups))
        if call.lane != "main":
            return self._say(call, self._play(lambda prompt: stock_step(prompt, call.lane), call.prompt))
        play = None if cues else self._plays.get(call.agent) or self._plays.get("*")
        if play and (line := self._play(play, call.prompt)):
            return self._say(call, line)
        from scrimmage.models.script.misses import explain

        raise Unanswerable(explain(call, cues, live, standing, list(self._script)))

    def _cues_of(self, agent: str, lane: Lane, secrets: Secrets) -> list[Cue]:
        keys = [key for key in self._script if key in (agent, self._groups.get(agent)) or fnmatchcase(agent, key)]
        cues: list[Cue] = []
        own: list[Cue] = []
        for key in sorted(keys, key=lambda key: key == "*"):
            entries = enumerate(self._script[key], len(cues))
            written = [self._cue(agent, key, place, entry, secrets) for place, entry in entries]
            cues += sorted(written, key=lambda cue: cue.last)
            if key != "*":
                own = list(cues)
        in_lane = [cue for cue in cues if cue.rule.lane == lane]
        if lane == "subagent" and agent not in self._leads:
            # This agent is the subagent, so its own script needs no `lane` to be meant for it.
            return [cue for cue in cues if cue in in_lane or (cue in own and cue.rule.lane == "main")]
        return in_lane

    def _cue(self, agent: str, key: str, place: int, entry: ScriptRule | str, secrets: Secrets) -> Cue:
        cue = Cue(agent, place, entry, self._filler, secrets)
        self._step_keys[cue] = step_keys(key, entry, len(cue.steps))
        return cue

    def _is_retired(self, rule: ScriptRule) -> bool:
        # A last step that is on its way counts already, or two conversations at once would both get `times: 1`.
        waiting = sum(key == id(rule) and not call.request.closed.is_set() for key, call in self._finishing.values())
        return self._answered[id(rule)] + waiting >= (rule.times or 0)

    def _count(self, call: ModelCall, rule: ScriptRule) -> None:
        def settled(whole: bool) -> None:
            del self._finishing[call.seq]
            self._answered[id(rule)] += whole

        self._finishing[call.seq], call.on_delivery = (id(rule), call), settled

    def _play(self, play: Play | str, prompt: Prompt) -> Line | None:
        name = play if isinstance(play, str) else getattr(play, "__name__", "the play")
        try:
            step = (load_function(play, self._folder) if isinstance(play, str) else play)(prompt)
        except (Exception, SystemExit) as error:
            from traceback import extract_tb

            place = extract_tb(error.__traceback__)[-1]
            raise Unanswerable(f"{name} raised {error!r} at {place.filename}:{place.lineno}") from None
        if step is None:
            return None
        try:
            step = (
                step
                if isinstance(step, ScriptStep)
                else read(ScriptStep, {"say": step} if isinstance(step, str) else step)
            )
        except SpecError as error:
            raise Unanswerable(f"{name} returned {step!r:.200}, which is not a step: {error}") from None
        return self._filler.line(step, None)

    def _say(self, call: ModelCall, line: Line | None, at: Position | None = None) -> Outcome:
        assert line
        if at:
            call.script_step = self._step_keys[at.cue][at.step]
        # A play's conversation is whole when it stops calling tools.
        if at and at.cue.rule.times and at.step == len(at.cue.steps) - 1 and not (at.cue.rule.python and line.calls):
            self._count(call, at.cue.rule)
        text, uses, prompt = line.text, line.calls, call.prompt
        if prompt.must_call and line.data is not None and not uses and (tool := _output_tool(prompt)):
            text, uses = "", [(tool, line.data)]
        calls = []
        for place, (name, args) in enumerate(uses):
            id = at.cue.call_id(at.step, call.number, place) if at else f"call_{call.seq}p{place}"
            calls.append(translate(ToolCall(id, name, args), prompt, call.client))
        self._authors.note(call.agent, prompt, Message("assistant", text, calls))
        given, written = line.usage.given, line.usage.written
        usage = Usage(
            max(len(call.request.body) // 4, line.usage.cached_tokens) if given is None else given,
            (line.size + 3) // 4 if written is None else written,
            line.usage.cached_tokens,
        )
        return call.reply(Reply(text, calls, line.thinking, usage))


def _output_tool(prompt: Prompt) -> str | None:
    """The tool through which a framework takes structured output, where it forbids a reply in text."""
    if prompt.must_call != "*":
        return prompt.must_call
    names = [tool.name for tool in prompt.tools]
    return names[0] if len(names) == 1 else "final_result" if "final_result" in names else None
