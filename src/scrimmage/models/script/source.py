"""Answers from the scenario's script."""

import math
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history.evidence import step_keys
from scrimmage.models.dialects import translate
from scrimmage.models.lanes import stock_step
from scrimmage.models.script.entries import Entry
from scrimmage.models.script.functions import step_from
from scrimmage.models.script.progress import Position, Progress, progress_of
from scrimmage.models.script.recognition import Authors
from scrimmage.models.script.templates import Speech, Templates
from scrimmage.models.script.times import Times
from scrimmage.models.source import Play, Source, Unanswerable
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.script import Script
from scrimmage.wire.model import Prompt, Reply, ToolCall, Usage

_CHARACTERS_PER_TOKEN = 4


class _Part(NamedTuple):
    """What the script has for one agent in one lane."""

    entries: list[Entry]
    stepped: list[Entry]
    """Those that a conversation can be part of the way through."""
    limited: list[Entry]
    """Those that have `times`."""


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
        self._times = Times()

    async def answer(self, call: ModelExchange) -> Outcome:
        entries, stepped, limited = self._part_for(call)
        live = entries
        if limited:
            used_up = [entry for entry in limited if self._times.is_used_up(entry.rule)]
            live = [entry for entry in entries if entry not in used_up]
            # A conversation may be part of the way through an entry that others have used up.
            stepped = sorted(stepped, key=lambda entry: entry in used_up)
        progress = progress_of(call.agent, stepped, call.prompt.messages, self._authors)
        if position := progress.next_step:
            return self._say(call, position.entry.speech(position.step, position.groups), position)
        for entry in live:
            if outcome := self._start(call, entry, progress):
                return outcome
        if speech := self._unscripted(call, entries):
            return self._say(call, speech)
        from scrimmage.models.script.misses import explain

        raise Unanswerable(explain(call, entries, live, progress, list(self._script)))

    def _part_for(self, call: ModelExchange) -> _Part:
        if call.lane == "main":
            self._leads.add(call.agent)
        key = call.agent, call.lane
        if key not in self._parts:
            entries = self._read_entries(call)
            stepped = [entry for entry in entries if not entry.is_stateless]
            limited = [entry for entry in entries if entry.rule.times is not None]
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

    def _start(self, call: ModelExchange, entry: Entry, progress: Progress) -> Outcome | None:
        """The entry's first step, if the entry is for this request."""
        if not progress.may_start(entry):
            return None
        groups = entry.groups(progress.user_text)
        if groups is None:
            return None
        speech = self._play(entry.rule.python, call.prompt) if entry.rule.python else entry.speech(0, groups)
        if speech is None:
            return None
        return self._say(call, speech, Position(entry, 0, groups))

    def _unscripted(self, call: ModelExchange, entries: list[Entry]) -> Speech | None:
        if call.lane != "main":
            return self._play(partial(stock_step, lane=call.lane), call.prompt)
        play = self._plays.get(call.agent) or self._plays.get("*")
        if play and not entries:
            return self._play(play, call.prompt)
        return None

    def _play(self, play: Play | str, prompt: Prompt) -> Speech | None:
        step = step_from(play, prompt, self._folder)
        return None if step is None else self._templates.literal_speech(step)

    def _say(self, call: ModelExchange, speech: Speech, position: Position | None = None) -> Outcome:
        if position:
            self._note_use(call, speech, position)
        text = speech.text
        uses = speech.calls
        if speech.structured is not None and not uses and (tool := _output_tool(call.prompt)):
            text = ""
            uses = [(tool, speech.structured)]
        calls: list[ToolCall] = []
        for name, args in uses:
            neutral = ToolCall(_call_id(call, position, len(calls)), name, args)
            calls.append(translate(neutral, call.prompt, call.client))
        self._authors.note(call.agent, call.prompt, text, calls)
        return call.reply(Reply(text, calls, speech.thinking, _usage(call, speech)))

    def _note_use(self, call: ModelExchange, speech: Speech, position: Position) -> None:
        entry = position.entry
        call.script_steps = [self._step_keys[entry][position.step]]
        if entry.rule.times and position.next().is_past_the_end:
            goes_on = entry.rule.python and speech.calls  # A function's conversation ends when it stops calling tools.
            if not goes_on:
                self._times.count(call, entry.rule)


def _call_id(call: ModelExchange, position: Position | None, place: int) -> str:
    if position is None:
        return f"call_{call.seq}p{place}"
    return position.entry.call_id(position.step, call.number, place)


def _usage(call: ModelExchange, speech: Speech) -> Usage:
    """What the script does not say is estimated."""
    scripted = speech.usage
    given = scripted.given
    if given is None:
        given = max(len(call.request.body) // _CHARACTERS_PER_TOKEN, scripted.cached_tokens)
    written = scripted.written
    if written is None:
        written = math.ceil(speech.characters / _CHARACTERS_PER_TOKEN)
    return Usage(given, written, scripted.cached_tokens)


def _output_tool(prompt: Prompt) -> str | None:
    """The tool through which a framework takes structured output, where it forbids a reply in text."""
    if prompt.must_call != "*":
        return prompt.must_call
    names = [tool.name for tool in prompt.tools]
    if len(names) == 1:
        return names[0]
    return "final_result" if "final_result" in names else None
