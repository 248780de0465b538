"""Names the agents of gateway calls after the fact, from the spans that the team sent."""

from msgspec.structs import replace

from scrimmage.history import Event, History


def attributed(history: History) -> History:
    """The history for showing, in which calls that fell to `main` belong to the agent that their span names."""
    agents = {span.data["request"]: span.agent for span in history.of("observed.span") if span.data.get("request")}
    if not agents:
        return history
    # A client retries inside one span. A refused request is the same as the one that the span was paired with.
    prompts = {e.seq: (e.data.get("system"), e.data.get("messages")) for e in history.of("model.requested")}
    askers = {prompts.get(seq): agent for seq, agent in agents.items()}
    agents = {seq: askers.get(prompt) for seq, prompt in prompts.items()} | agents
    callers: dict[str, str | None] = {}

    def renamed(event: Event) -> Event:
        if event.agent != "main" or event.source not in ("gateway", "chaos"):
            return event
        if event.type == "tool.returned":
            agent = callers.get(str(event.data.get("id")))
        else:
            agent = agents.get(event.seq if event.type == "model.requested" else event.data.get("request"))
        if event.type == "tool.called":
            callers[str(event.data.get("id"))] = agent
        return replace(event, agent=agent) if agent else event

    return History(map(renamed, history), history._folder)
