"""A failing run in a few sentences."""

from scrimmage.exchange.scheduler.asks import Request, names
from scrimmage.history import Event, History
from scrimmage.search.trail import Step, Trail

_MOST_LINES = 12
_LONGEST_TOPIC = 120
_SLOW_SECONDS = 0.5
_TOO_SLOW = "if the team need not bear that, lower --max-hold"

_FAULTS = {
    "http": "{request} was refused with a {status}",
    "delay": "the reply to {request} was delayed",
    "hang": "{request} was never answered",
    "cut_stream": "the reply to {request} was cut off",
    "malformed": "the reply to {request} was not JSON",
    "empty": "the reply to {request} was empty",
    "unknown_tool": "the reply to {request} called a tool that does not exist",
    "bad_args": "the reply to {request} called a tool with bad arguments",
    "kill": "{target} was killed{at}",
    "pause": "{target} was paused{at}",
    "restart": "{target} was killed and restarted{at}",
    "corrupt_file": "{target} was corrupted{at}",
    "drop_message": "{agent}'s message {call} was lost",
    "duplicate_message": "{agent}'s message {call} was delivered twice",
}


def story(history: History, trail: Trail, ending: str, overlap: bool = False) -> list[str]:
    """What was done to the team, in order, and then how it ended. With `overlap`, merely holding replies mattered."""
    asks = names(history)
    named = {step.site: _name(step, asks) for step in trail.steps}
    seqs = {step.site: step.seq for step in trail.steps}
    moments = [(event.seq, _fault(event)) for event in history.of("fault.injected")]
    overtaken: dict[str, list[str]] = {}
    for site, overtaker in trail.delays.items():
        overtaken.setdefault(overtaker, []).append(named.get(site, site))
    moments += [(seqs[site], f"{named[site]} overtook {_listed(them)}") for site, them in overtaken.items()]
    for step in filter(_was_slow, trail.steps):
        until = ", until its client hung up" if step.hung_up else ""
        moments.append((step.seq, f"{named[step.site]} was held for {step.held:.1f} s{until} ({_TOO_SLOW})"))
    lines = [line for _, line in sorted(moments)]
    if not lines:
        together = [named[site] for site in trail.first_choice if site in named]
        if len(together) < 2 or not overlap:
            return [f"with no fault and no reordering, {ending}"]
        lines = [f"{_listed(together)} were awaited at the same time, and came in order"]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"{len(lines) - _MOST_LINES + 1} more things happened"]
    return [lines[0], *(f"then {line}" for line in [*lines[1:], ending])]


def _was_slow(step: Step) -> bool:
    if step.hurried or step.hung_up:
        return bool(step.stalled) or step.held >= _SLOW_SECONDS
    return bool(step.stalled) or step.idle >= _SLOW_SECONDS


def _name(step: Step, asks: dict[Request, str]) -> str:
    if step.kind == "board":
        return f"{step.agent}'s {step.label}"
    topic = " ".join((step.when or step.asks(asks) or "").split())
    about = f' (to "{topic:.{_LONGEST_TOPIC}}")' if topic else ""
    return f"{step.agent}'s reply{'' if '/' in step.site.removeprefix(step.agent) else f' {step.call}'}{about}"


def _fault(event: Event) -> str:
    data = event.data
    request = f"{event.agent}'s request {data.get('call')}"
    target = data.get("service") or data.get("path") or _listed(data["agents"])
    at = f" at {request}" if "call" in data else ""
    return _FAULTS[data["do"]].format_map(data | {"agent": event.agent, "request": request, "target": target, "at": at})


def _listed(names: list[str]) -> str:
    shown = [*names[:3], f"{len(names) - 3} more"] if len(names) > 4 else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
