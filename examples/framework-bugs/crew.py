"""A CrewAI agent that sends one invoice."""

import json

from crewai import Agent, Crew, Task
from crewai.tools import tool


@tool
def send_invoice(customer: str) -> str:
    """Send the customer this month's invoice."""
    with open("outbox.jsonl", "a") as outbox:
        print(json.dumps({"type": "invoice.sent", "customer": customer}), file=outbox)
    return "sent"


clerk = Agent(role="Clerk", goal="Bill customers", backstory="Careful.", tools=[send_invoice], llm="gpt-4o-mini")
task = Task(description="Bill Acme.", expected_output="What was done", agent=clerk)
print(Crew(agents=[clerk], tasks=[task]).kickoff())
