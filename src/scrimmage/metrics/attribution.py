"""Names the agents of gateway calls after the fact, from the spans that the team sent."""

from msgspec.structs import replace

from scrimmage.history import Event, History
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.traces import ObservedSpan
from scrimmage.history.views import model_calls, tool_calls


def attributed(history: History) -> History:
    """The history for showing, in which calls that fell to `main` belong to the agent that their span names."""
    paired = {span.request: event.agent for event, span in ObservedSpan.each(history) if span.request}
    if not paired:
        return history
    # A client retries inside one span. A refused request is the same as the one that the span was paired with.
    prompts = {call.event.seq: (call.request.system, call.request.messages) for call in model_calls(history)}
    by_prompt = {prompts.get(seq): agent for seq, agent in paired.items()}
    askers = {seq: by_prompt.get(prompt) for seq, prompt in prompts.items()} | paired
    requests_of_results = {use.returned.seq: use.call.request for use in tool_calls(history) if use.returned}
    callers = _callers(history, askers)

    def renamed(event: Event) -> Event:
        if event.agent != "main" or event.source not in ("gateway", "chaos", "outside"):
            return event
        request = requests_of_results.get(event.seq) or event.get("request") or event.seq
        if request in callers:
            return replace(event, agent=callers[request])
        agent = askers.get(request)
        return replace(event, agent=agent) if agent else event

    return History(map(renamed, history), history._folder)


def _callers(history: History, askers: dict[int, str | None]) -> dict[int, str | None]:
    """The agent of each HTTP or MCP call, by its `seq`. None where `main` turns out to be any of several."""
    users = {use.event.seq: askers.get(use.call.request or 0) or "main" for use in tool_calls(history)}
    callers: dict[int, str | None] = {}
    for made in outside_calls(history):
        causes = [made.call.cause] if made.call.cause else made.call.candidates
        agents = {users.get(cause) for cause in causes}
        callers[made.event.seq] = agents.pop() if len(agents) == 1 else None
    return callers
