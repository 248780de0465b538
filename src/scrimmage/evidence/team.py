"""The agents, roles, tasks and tools that a scenario speaks of, against those that did something."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from scrimmage.checks.permissions import TEMPLATES, Permissions
from scrimmage.checks.unmatched import tools_of
from scrimmage.evidence.mention import Mention
from scrimmage.history import Event, History
from scrimmage.history.evidence import key_of
from scrimmage.history.history import view
from scrimmage.history.matching import named
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.payloads.models import ModelRequested, ToolReturned
from scrimmage.history.payloads.team import AgentJoined, AgentLeft
from scrimmage.history.payloads.traces import ObservedSpan
from scrimmage.history.payloads.work import DoneClaimed, TaskAssigned, TaskSubmitted
from scrimmage.history.tasks import verifications
from scrimmage.history.tool_results import has_failed
from scrimmage.history.verdict import who
from scrimmage.history.views import model_calls, run_info, tool_calls
from scrimmage.metrics.attribution import attributed
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import is_optional
from scrimmage.text.likeness import closest, instead, lookalike, spelling
from scrimmage.text.words import listing, quoted

_PASSIVE = (AgentJoined.TYPE, AgentLeft.TYPE, TaskAssigned.TYPE, FaultInjected.TYPE)
"""What happens to an agent that does nothing."""


def agents_that_ran(scenario: Scenario, history: History) -> list[str]:
    """An agent with a `match` must have been recognised by it. For any other, any deed will do."""
    if not scenario.agents:
        return []
    asked = {request.agent for request in attributed(history).of(ModelRequested.TYPE)}
    direct = run_info(history).mode == "direct"
    return [
        name
        for name, agent in scenario.members.items()
        if name in asked or ((direct or not agent.match) and name in _actors(history))
    ]


@view
def _actors(history: History) -> set[str | None]:
    return {event.agent for event in history if event.type not in _PASSIVE}


def agent_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    ran = set(agents_that_ran(scenario, history))
    for name, agent in scenario.agents.items():
        miss = ""
        own = [entry for key, script in scenario.script.items() if named(key, name) for entry in script]
        if ran.isdisjoint(agent.names(name)) and not is_optional(own):  # An unused script has its own warning.
            miss = _absence(history, name, agent)
        yield Mention(key_of("agent", name), miss)


def _absence(history: History, name: str, agent: Agent) -> str:
    if agent.match is None:
        return f"the agent {name} did nothing{instead(name, filter(None, (event.agent for event in history)))}"
    calls = model_calls(history)
    # A prompt that no `match` fits is the likeliest to have been meant.
    unrecognised = [call for call in calls if call.event.agent == "main"]
    by_system = {call.request.system: call.event for call in unrecognised or calls}
    prompts = {str(history.content(id) or ""): request for id, request in by_system.items()}
    phrases = agent.match.phrases
    if agent.match.system:
        phrases = phrases + agent.match.system.phrases
    message = f"the agent {name} never asked a model"
    if nearest := closest(" ".join(phrases), prompts):
        message += f"; the nearest system prompt was {quoted(nearest)}, taken for {who(prompts[nearest])}"
    return message


def role_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    """A role may be a mere label, and may deny some tools that nobody has. So it is mostly near misses that count."""
    for name, agent in scenario.agents.items():
        yield from _mistaken_role(scenario, name, agent)
    for name, role in scenario.roles.items():
        if not role.deny:
            continue
        tools = tools_of(history)
        for denied in role.deny:
            yield Mention(key_of("deny", name, denied), _mistaken_denial(name, denied, tools))
        if not scenario.roster:  # The board does not offer what it denies.
            miss = ""
            if tools and _denies_none(role.deny, tools):
                miss = f"the role {name} denies no tool of this run, which has {listing(tools)}"
            yield Mention(key_of("deny", name), miss)


def _mistaken_role(scenario: Scenario, name: str, agent: Agent) -> Iterator[Mention]:
    known = [*TEMPLATES, *scenario.roles]
    if not agent.role and agent.role_for(name) == "builder":
        meant = lookalike(name, set(TEMPLATES) - {"builder"})
        if meant:
            yield Mention(key_of("role", name), f"{name} has no role, and so is a builder; did you mean {meant}?")
    elif agent.role and agent.role not in known:
        meant = lookalike(agent.role, known)
        if meant:
            miss = f'the role "{agent.role}" of {name} forbids nothing; did you mean {meant}?'
            yield Mention(key_of("role", agent.role), miss)


def _mistaken_denial(role: str, denied: str, tools: list[str]) -> str:
    meant = lookalike(denied, tools)
    if meant and _denies_none([denied], tools):
        return f'the role {role} denies "{denied}", which is no tool of this run; did you mean {meant}?'
    return ""


def _denies_none(denied: list[str], tools: list[str]) -> bool:
    return all(map(Permissions(deny=tuple(denied)).permits, tools))


def spelling_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    """Rules compare names letter by letter, so Ann could review the work of ann."""
    if not scenario.rules:
        return
    events = [event for event in history if event.type != ObservedSpan.TYPE]  # Rules do not go by a span's names.
    agents = {event.agent for event in events if event.agent}
    tasks = {event.task for event in events if event.task}
    for noun, names in (("agent", agents), ("task", tasks)):
        if len(set(map(spelling, names))) < len(names):
            yield from _first_clash(events, noun)


def _first_clash(events: list[Event], noun: str) -> Iterator[Mention]:
    first: dict[str, str] = {}
    for name in filter(None, dict.fromkeys(map(attrgetter(noun), events))):
        spelt = spelling(name)
        other = first.setdefault(spelt, name)
        if spelt and other != name:
            yield Mention("", f'the run has both "{other}" and "{name}", which the rules take for two {noun}s')
            return


def task_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    if not scenario.tasks:
        return
    seen = dict.fromkeys(event.task for event in history if event.task and event.source != "scenario")
    for name in scenario.tasks:
        miss = ""
        if name not in seen:
            miss = f"no event is about the task {name}{instead(name, seen)}"
        yield Mention(key_of("task", name), miss, "task")


def verify_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    claims = filter(None, (history.at(seq or 0) for seq in verifications(history)))
    checked = {claim.task if claim.type == TaskSubmitted.TYPE else None for claim in claims}
    if scenario.verify:
        yield _verify_mention(None, checked, f"verify never ran; it runs at each {DoneClaimed.TYPE}")
    for name, task in scenario.tasks.items():
        if task.verify:
            miss = f"the verify of {name} never ran; it runs at each {TaskSubmitted.TYPE}"
            yield _verify_mention(name, checked, miss)


def _verify_mention(task: str | None, checked: set[str | None], miss: str) -> Mention:
    return Mention(key_of("verify", task), "" if task in checked else miss, "verify command")


@view
def tool_results(history: History) -> dict[str, list[tuple[Event, ToolReturned]]]:
    """Each tool's results. A call that a fault put into the model's mouth says nothing about the tool."""
    injected = {use.returned.seq for use in tool_calls(history) if use.injected and use.returned}
    results = defaultdict(list)
    for event, result in ToolReturned.each(history):
        if event.seq not in injected:
            results[result.tool].append((event, result))
    return results


def tool_mentions(scenario: Scenario, history: History) -> Iterator[Mention]:
    for tool, results in tool_results(history).items():
        miss = ""
        always_failed = all(has_failed(result) for _, result in results)
        if always_failed and not _is_expected(scenario, [event for event, _ in results]):
            _, last = results[-1]
            miss = f"{tool} failed {len(results)} of {len(results)}, the last time with {quoted(last.result)}"
        yield Mention(key_of("tool", tool), miss)


def _is_expected(scenario: Scenario, failures: list[Event]) -> bool:
    """A test that asks for a tool's failure has no need to be told of it."""
    entries = [entry for entry in scenario.expectations.events if entry.type == ToolReturned.TYPE and entry.data]
    return any(entry.matches(failure) for entry in entries for failure in failures if entry.data.keys() != {"tool"})
