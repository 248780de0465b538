"""The agents, roles, tasks and tools that a scenario speaks of, against those that did something."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from scrimmage.checks.permissions import TEMPLATES, Permissions
from scrimmage.checks.unmatched import tools_of
from scrimmage.evidence.mention import Mention
from scrimmage.history import Event, History
from scrimmage.history.evidence import key_of
from scrimmage.history.tool_results import outcome
from scrimmage.history.verdict import who
from scrimmage.metrics.attribution import attributed
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.model import Scenario
from scrimmage.text.likeness import closest, instead, lookalike, spelling
from scrimmage.text.words import listing, quoted

_PASSIVE = ("agent.joined", "agent.left", "task.assigned", "fault.injected")
"""What happens to an agent that does nothing."""


def agents_that_ran(scenario: Scenario, history: History) -> list[str]:
    """An agent with a `match` must have been recognised by it. For any other, any deed will do."""
    if not scenario.agents:
        return []
    asked = {request.agent for request in attributed(history).of("model.requested")}
    acted = asked | {event.agent for event in history if event.type not in _PASSIVE}
    direct = history.info.get("mode") == "direct"
    members = scenario.members.items()
    return [name for name, agent in members if name in (asked if agent.match and not direct else acted)]


def agent_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    ran = set(agents_that_ran(scenario, history))
    for name, agent in scenario.agents.items():
        absent = ran.isdisjoint(agent.names(name))
        yield Mention(key_of("agent", name), _absence(history, name, agent) if absent else "")


def _absence(history: History, name: str, agent: Agent) -> str:
    if agent.match is None:
        return f"the agent {name} did nothing{instead(name, filter(None, (event.agent for event in history)))}"
    requests = history.of("model.requested")
    # A prompt that no `match` fits is the likeliest to have been meant.
    firsts = {e.data.get("system"): e for e in [e for e in requests if e.agent == "main"] or requests}
    prompts = {str(history.content(id) or ""): request for id, request in firsts.items()}
    phrases = [*agent.match.phrases, *(agent.match.system.phrases if agent.match.system else ())]
    nearest = closest(" ".join(phrases), prompts)
    hint = f"; the nearest system prompt was {quoted(nearest)}, taken for {who(prompts[nearest])}" if nearest else ""
    return f"the agent {name} never asked a model{hint}"


def role_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    """A role may be a mere label, and may deny some tools that nobody has. So it is mostly near misses that count."""
    known = [*TEMPLATES, *scenario.roles]
    for name, agent in scenario.agents.items():
        is_builder_by_default = not agent.role and agent.role_for(name) == "builder"
        if is_builder_by_default and (meant := lookalike(name, set(TEMPLATES) - {"builder"})):
            yield Mention(key_of("role", name), f"{name} has no role, and so is a builder; did you mean {meant}?")
        if agent.role and agent.role not in known and (meant := lookalike(agent.role, known)):
            miss = f'the role "{agent.role}" of {name} forbids nothing; did you mean {meant}?'
            yield Mention(key_of("role", agent.role), miss)
    for name, role in scenario.roles.items():
        tools = tools_of(history) if role.deny else []
        for denied in role.deny:
            meant = lookalike(denied, tools) if all(map(Permissions(deny=(denied,)).permits, tools)) else None
            miss = f'the role {name} denies "{denied}", which is no tool of this run; did you mean {meant}?'
            yield Mention(key_of("deny", name, denied), miss if meant else "")
        # The board does not offer what it denies.
        if role.deny and not scenario.roster:
            is_idle = tools and all(map(Permissions(deny=tuple(role.deny)).permits, tools))
            miss = f"the role {name} denies no tool of this run, which has {listing(tools)}"
            yield Mention(key_of("deny", name), miss if is_idle else "")


def spelling_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    """Rules compare names letter by letter, so Ann could review the work of ann."""
    for noun in ("agent", "task") if scenario.rules else ():
        first: dict[str, str] = {}
        for name in filter(None, dict.fromkeys(map(attrgetter(noun), history))):
            if spelling(name) and (other := first.setdefault(spelling(name), name)) != name:
                yield Mention("", f'the run has both "{other}" and "{name}", which the rules take for two {noun}s')
                break


def task_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    seen = dict.fromkeys(e.task for e in history if e.task and e.source != "scenario") if scenario.tasks else {}
    for name in scenario.tasks:
        miss = "" if name in seen else f"no event is about the task {name}{instead(name, seen)}"
        yield Mention(key_of("task", name), miss, "task")


def verify_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    claims = [history.at(check.data.get("claim") or 0) for check in history.of("verify.passed", "verify.failed")]
    checked = {claim.task if claim.type == "task.submitted" else None for claim in claims if claim}
    commands = {None: scenario.verify} | {name: task.verify for name, task in scenario.tasks.items()}
    for task, command in commands.items():
        if command:
            whose, cue = (f"the verify of {task}", "task.submitted") if task else ("verify", "done.claimed")
            miss = "" if task in checked else f"{whose} never ran; it runs at each {cue}"
            yield Mention(key_of("verify", task), miss, "verify command")


def tool_results(history: History) -> dict[str, list[Event]]:
    """Each tool's results. A call that a fault put into the model's mouth says nothing about the tool."""
    injected = {str(call.data.get("id")) for call in history.of("tool.called") if call.data.get("fault")}
    results = defaultdict(list)
    for returned in history.of("tool.returned"):
        if str(returned.data.get("id")) not in injected:
            results[str(returned.data.get("tool"))].append(returned)
    return results


def tool_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    for tool, results in tool_results(history).items():
        miss = ""
        if all(outcome(result) == "failure" for result in results) and not _is_expected(scenario, results):
            last = quoted(str(results[-1].data.get("result")))
            miss = f"{tool} failed {len(results)} of {len(results)}, the last time with {last}"
        yield Mention(key_of("tool", tool), miss)


def _is_expected(scenario: Scenario, failures: list[Event]) -> bool:
    """A test that asks for a tool's failure has no need to be told of it."""
    entries = [entry for entry in scenario.expectations.events if entry.type == "tool.returned" and entry.data]
    return any(entry.matches(failure) for entry in entries for failure in failures if entry.data.keys() != {"tool"})
