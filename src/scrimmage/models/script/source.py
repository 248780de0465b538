"""Answers from the scenario's script."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history.evidence import restart_key, step_keys
from scrimmage.models.lanes import stock_step
from scrimmage.models.script.entries import Entry, Groups
from scrimmage.models.script.functions import step_from
from scrimmage.models.script.progress import Position, Progress, progress_of
from scrimmage.models.script.recognition import Authors
from scrimmage.models.script.replies import reply_to
from scrimmage.models.script.templates import Speech, Templates
from scrimmage.models.script.times import Times
from scrimmage.models.source import LeftOpen, Play, Source, Unanswerable, Unscripted
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.script import Script
from scrimmage.wire.model import Message, Prompt, Reply, ToolCall

if TYPE_CHECKING:
    from scrimmage.models.script.displaced import Displaced
    from scrimmage.models.script.stopped import Stopped


class _Part(NamedTuple):
    """What the script has for one agent in one lane."""

    entries: list[Entry]
    stepped: list[Entry]
    """Those that a conversation can be part of the way through."""
    limited: list[Entry]
    """Those that have `times`."""


class _Start(NamedTuple):
    """An entry that is for a request."""

    entry: Entry
    groups: Groups
    place: int
    """The request's turn, if the entry answers in order."""


class Scripted(Source):
    def __init__(
        self,
        script: Mapping[str, Script],
        folder: Path,
        agents: Mapping[str, Agent] = {},
        plays: Mapping[str, Play] = {},
        variables: Mapping[str, str] = {},
        cut_at_max_tokens: bool = False,
    ) -> None:
        """`plays` answer the agents that have no script, by name. `*` stands for any other."""
        self._script = script
        self._folder = folder
        self._plays = plays
        self._cut_at_max_tokens = cut_at_max_tokens
        self._groups = {member: name for name, agent in agents.items() for member in agent.names(name)}
        self._templates = Templates(folder, variables)
        self._parts: dict[tuple[str, str], _Part] = {}
        """By agent and lane."""
        self._step_keys: dict[Entry, list[str]] = {}
        self._leads = {"main"}
        """The agents that have asked in their own right, and not only as another's subagent."""
        self._authors = Authors()
        self._stopped: dict[str, Stopped] = {}
        self._displaced: dict[str, Displaced] = {}
        self._times = Times()
        self._first_replies: Counter[tuple[str, str]] = Counter()
        """How often an agent got an entry's first reply, by the agent and that reply's key."""

    async def answer(self, call: ModelExchange) -> Outcome:
        return self.outcome(call)

    def outcome(self, call: ModelExchange) -> Outcome:
        live, progress = self._read(call)
        if position := progress.next_step:
            return self._say(call, position.entry.speech(position.step, position.groups), position)
        for start in _starts(call, live, progress):
            if outcome := self._start(call, start):
                return outcome
        entries = self._part_for(call).entries
        if speech := self._unscripted(call, entries):
            return self._say(call, speech)
        from scrimmage.models.script.misses import explain

        raise Unscripted(explain(call, entries, live, progress, list(self._script)))

    def failed(self, call: ModelExchange) -> None:
        if call.script_steps:
            self._first_replies[call.agent, call.script_steps[0]] -= 1
        elif any(entry.order for entry in self._part_for(call).entries):
            # A fault answered in the script's place. The request keeps its turn, so that no other is shifted.
            live, progress = self._read(call)
            start = None if progress.next_step else next(_starts(call, live, progress), None)
            if start and start.entry.order:
                start.entry.order.give(call, start.place)

    def _read(self, call: ModelExchange) -> tuple[list[Entry], Progress]:
        """The entries that are not used up, and how far the request's conversation has got."""
        entries, stepped, limited = self._part_for(call)
        live = entries
        # A request does not tell what was offered earlier, so its tools only decide between entries that begin alike.
        stepped = sorted(stepped, key=lambda entry: entry.tools_mismatch(call.prompt) is not None)
        if limited:
            used_up = [entry for entry in limited if self._times.is_used_up(entry.rule)]
            live = [entry for entry in entries if entry not in used_up]
            # A conversation may be part of the way through an entry that others have used up.
            stepped = sorted(stepped, key=lambda entry: entry in used_up)
        messages = call.prompt.messages
        if self._stopped or self._displaced:
            messages = self._conversation(call, partial(_has_a_when_for, entries))
        return live, progress_of(call.agent, stepped, call.prompt.opening, messages, self._authors)

    def spoilt(self, call: ModelExchange, reply: Reply) -> None:
        from scrimmage.models.script.displaced import Displaced

        self._displaced.setdefault(call.agent, Displaced()).note(call.prompt, reply)
        if reply.stop:
            self._note_stop(call, reply)

    def repertoire(self, call: ModelExchange) -> list[Reply]:
        speeches = []
        for entry in self._part_for(call).entries:
            captures = any(matcher and matcher.regex for matcher in (entry.first, entry.latest))
            groups = entry.groups(call.prompt.opening, call.prompt.text) if captures else ()
            if entry.rule.python or entry.rule.improvise or groups is None:
                continue  # What these say depends on the request.
            with suppress(Unanswerable):
                speeches += [entry.speech(step, groups) for step in range(len(entry.steps))]
        whole = [speech for speech in speeches if not speech.stop]
        return [Reply(one.text, [ToolCall("", use.name, use.args) for use in one.calls]) for one in whole]

    def _note_stop(self, call: ModelExchange, reply: Reply) -> None:
        from scrimmage.models.script.stopped import Stopped

        self._stopped.setdefault(call.agent, Stopped()).note(call.prompt.messages, reply)

    def _conversation(self, call: ModelExchange, is_new_matter: Callable[[str], bool]) -> list[Message]:
        """With each of the script's replies, and none of a fault's."""
        messages = call.prompt.messages
        if call.agent in self._stopped:
            messages = list(self._stopped[call.agent].put_back(messages))
        if call.agent in self._displaced:
            messages = list(self._displaced[call.agent].left_out(messages, is_new_matter))
        return messages

    def _part_for(self, call: ModelExchange) -> _Part:
        if call.lane == "main":
            self._leads.add(call.agent)
        key = call.agent, call.lane
        if key not in self._parts:
            entries = self._read_entries(call)
            stepped = [entry for entry in entries if not entry.is_stateless]
            limited = [entry for entry in entries if entry.rule.times is not None and not entry.order]
            self._parts[key] = _Part(entries, stepped, limited)
        return self._parts[key]

    def _read_entries(self, call: ModelExchange) -> list[Entry]:
        """In the order in which they are tried."""
        agent = call.agent
        keys = [key for key in self._script if key in (agent, self._groups.get(agent)) or fnmatchcase(agent, key)]
        # The script of an agent that is only ever a subagent needs no `lane` to be meant for it.
        only_a_subagent = call.lane == "subagent" and agent not in self._leads
        entries: list[Entry] = []
        place = 0
        for key in sorted(keys, key=lambda key: key == "*"):
            lanes = [call.lane, "main"] if only_a_subagent and key != "*" else [call.lane]
            under_key = []
            for written in self._script[key]:
                entry = Entry(agent, place, written, self._templates, call.secrets)
                place += 1
                if entry.rule.lane in lanes:
                    self._step_keys[entry] = step_keys(key, written, len(entry.steps))
                    under_key.append(entry)
            entries += sorted(under_key, key=lambda entry: entry.is_fallback)
        return entries

    def _start(self, call: ModelExchange, start: _Start) -> Outcome | None:
        """None if the entry is a function that declines."""
        entry, groups, place = start
        if entry.order:
            step = place % len(entry.steps)
            outcome = self._say(call, entry.speech(step, groups), Position(entry, step, groups))
            entry.order.give(call, place, len(call.script_steps))
            return outcome
        if entry.rule.improvise:
            if call.lane == "main" and (played := self._unscripted(call, [])):  # A roster's stand-in knows better.
                return self._say(call, played)
            if entry.rule.times:
                self._times.count(call, entry.rule)
            raise LeftOpen(f"the script leaves {call.agent}'s request {call.number} to an improvising model")
        speech = self._play(entry.rule.python, call.prompt) if entry.rule.python else entry.speech(0, groups)
        if speech is None:
            return None
        return self._say(call, speech, Position(entry, 0, groups))

    def _unscripted(self, call: ModelExchange, entries: list[Entry]) -> Speech | None:
        if call.lane != "main":
            return self._play(partial(stock_step, lane=call.lane), call.prompt)
        play = self._plays.get(call.agent) or self._plays.get("*")
        if play and not entries:  # It counts its replies, as a script does, and reads every user text.
            messages = self._conversation(call, is_new_matter=lambda text: True)
            return self._play(play, replace(call.prompt, messages=messages))
        return None

    def _play(self, play: Play | str, prompt: Prompt) -> Speech | None:
        step = step_from(play, prompt, self._folder)
        return None if step is None else self._templates.literal_speech(step)

    def _say(self, call: ModelExchange, speech: Speech, position: Position | None = None) -> Outcome:
        if position is None:
            reply = reply_to(call, speech, lambda place: f"call_{call.seq}p{place}")
        else:
            first = position.step
            if speech.calls and any(tool.hosted for tool in call.prompt.tools):
                speech, position = _through_hosted_calls(call, speech, position)
            reply = reply_to(call, speech, partial(position.entry.call_id, position.step, call.number))
            self._note_use(call, speech, reply, first, position)
        if reply.stop == "length" or (self._cut_at_max_tokens and _is_too_long(reply, call.prompt)):
            from scrimmage.wire.cutting import cut

            reply = cut(reply, call.prompt.max_tokens)
        if reply.stop or (position and not (reply.text or reply.calls or position.next().is_past_the_end)):
            self._note_stop(call, reply)
        if position and (reply.stop or reply.hosted):
            position.entry.note_altered(position.step, position.groups, reply)
        self._authors.note(call.agent, call.prompt, reply.text, reply.calls)
        return call.reply(reply)

    def _note_use(self, call: ModelExchange, speech: Speech, reply: Reply, first: int, last: Position) -> None:
        entry = last.entry
        call.script_steps = self._step_keys[entry][first : last.step + 1]
        if entry.order:
            return
        if first == 0 and len(entry.steps) > 1:
            key = call.script_steps[0]
            self._first_replies[call.agent, key] += 1
            if self._first_replies[call.agent, key] > 1:
                call.script_steps = [*call.script_steps, restart_key(key)]
        if entry.rule.times and last.next().is_past_the_end:
            # A function's conversation ends when it stops calling tools that the client runs.
            goes_on = entry.rule.python and len(speech.calls) > len(reply.hosted)
            if not goes_on:
                self._times.count(call, entry.rule)


def _starts(call: ModelExchange, live: list[Entry], progress: Progress) -> Iterator[_Start]:
    for entry in live:
        if not progress.may_start(entry) or entry.tools_mismatch(call.prompt):
            continue
        if entry.rule.sees and not entry.rule.sees.matches(call.prompt.whole_text):
            continue
        groups = progress.groups(entry)
        place = entry.order.place_for(call) if entry.order else 0
        if groups is not None and place is not None:
            yield _Start(entry, groups, place)


def _through_hosted_calls(call: ModelExchange, speech: Speech, position: Position) -> tuple[Speech, Position]:
    """All that goes into one reply from this step on, and the step with which it ends."""
    from scrimmage.models.script.hosted import joined, runs_on

    while runs_on(speech, call) and not position.next().is_past_the_end:
        position.entry.run_on.add(position.step)
        position = position.next()
        speech = joined(speech, position.entry.speech(position.step, position.groups))
    return speech, position


def _has_a_when_for(entries: list[Entry], text: str) -> bool:
    return any(entry.latest and entry.latest.matches(text) for entry in entries)


def _is_too_long(reply: Reply, prompt: Prompt) -> bool:
    return prompt.max_tokens is not None and reply.usage.output_tokens > prompt.max_tokens > 0
