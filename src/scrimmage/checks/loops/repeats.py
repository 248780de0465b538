"""The same call, hand-off or choice of speaker, again and again."""

from itertools import islice

from scrimmage.checks.loops.circles import circles
from scrimmage.checks.loops.moves import Move, suspect_moves
from scrimmage.checks.loops.repetition import AT_ONCE, adds_words, restates
from scrimmage.checks.loops.speakers import idle_picks
from scrimmage.history import Event, History, Verdict
from scrimmage.history.payloads.models import ModelRequested, ToolCalled
from scrimmage.history.payloads.team import AgentHandoff
from scrimmage.history.tool_results import outcome
from scrimmage.history.verdict import who

Streaks = dict[str | None, list[Move]]
"""For each of an agent's conversations, its latest call and the repeats of it. The one last heard from is last."""


def judge_loops(history: History, limit: int, polled_tools: list[str]) -> Verdict:
    moves = suspect_moves(history, limit, polled_tools)
    found = [_repeated_call(history, moves, limit), _repeated_handoff(moves, limit), _repeated_pick(history, limit)]
    if loops := [loop for loop in found if loop]:
        return min(loops, key=lambda loop: loop.events[-1])
    if {ModelRequested.TYPE, ToolCalled.TYPE, AgentHandoff.TYPE}.isdisjoint(history.types):
        return Verdict.passed("no model was asked and no tool called, so there was no loop to see")
    return Verdict.passed(next(circles(history, moves, limit), ""))


def _repeated_call(history: History, moves: list[Move], limit: int) -> Verdict | None:
    """One agent that runs the tests once for each of five tasks is not looping, so conversations count apart."""
    by_agent: dict[str | None, Streaks] = {}
    for move in moves:
        if move.target:
            continue
        if move.use is None:  # Work was delivered, so what came before was no circle.
            by_agent.pop(move.event.agent, None)
            continue
        streaks = by_agent.setdefault(move.event.agent, {})
        streak = streaks.pop(move.conversation, None) or _carried_on(history, streaks, move)
        if not streak or streak[0].signature != move.signature:
            streak = []
        streak.append(move)
        streaks[move.conversation] = streak
        if len(streak) > limit:
            message = f"{who(move.event)} called {move.use.call.tool} with the same arguments"
            return Verdict.failed(f"{message} {limit + 1} times running", *(repeat.event for repeat in streak))
    return None


def _carried_on(history: History, streaks: Streaks, move: Move) -> list[Move] | None:
    """Some frameworks drop a failed call and add its error to the user's text, so each try looks like a new start."""
    for conversation in islice(reversed(streaks), AT_ONCE):
        last = streaks[conversation][-1]
        if last.signature != move.signature:
            continue
        later = _opening_text(history, move.conversation)
        earlier = _opening_text(history, conversation)
        if not (later and earlier and restates(later, earlier)):
            continue
        # After a call that worked, new words in the prompt are new work.
        worked = last.use and last.use.result and outcome(last.use.result) == "success"
        if not (worked and adds_words(later, earlier)):
            return streaks.pop(conversation)
    return None


def _opening_text(history: History, conversation: str | None) -> str:
    """The first user text of a conversation, where it is stored."""
    message = history.content(conversation) or {}
    return str(message.get("text", ""))


def _repeated_handoff(moves: list[Move], limit: int) -> Verdict | None:
    by_direction: dict[tuple[str | None, str], list[Event]] = {}
    tried: set[bytes] = set()
    for move in moves:
        if move.target is None:
            is_new_work = move.use is None or move.signature not in tried
            tried.add(move.signature)
            if is_new_work:
                by_direction.clear()
            continue
        direction = (move.event.agent, move.target)
        if direction not in by_direction and len(by_direction) == 2:  # A third party, so this pair's exchange is over.
            del by_direction[next(iter(by_direction))]
        repeats = [*by_direction.pop(direction, []), move.event]
        by_direction[direction] = repeats
        if len(repeats) > limit:
            message = f"{who(move.event)} handed off to {move.target} {limit + 1} times running"
            return Verdict.failed(f"{message}, with no new work between", *repeats)
    return None


def _repeated_pick(history: History, limit: int) -> Verdict | None:
    found = idle_picks(history, limit)
    if found is None:
        return None
    speaker, picks = found
    message = f"{who(picks[0])} picked {speaker} to speak {limit + 1} times running, and nothing new came of it"
    return Verdict.failed(message, *picks)
