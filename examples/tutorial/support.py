"""A support desk on the OpenAI Agents SDK. Triage hands off to billing, and a writer tells the customer."""

from agents import Agent, Runner, function_tool
from openai import APIError


@function_tool
def refund(order: int) -> str:
    """Pay an order back."""
    with open("payments.txt", "a") as payments:
        payments.write(f"refunded order {order}\n")
    return "refunded"


billing = Agent(name="billing", instructions="You are billing. Refund what is due.", tools=[refund])
triage = Agent(name="triage", instructions="You are triage. Pass the ticket on.", handoffs=[billing])
writer = Agent(name="writer", instructions="You are the writer. Tell the customer what we did.")


def ask(agent, text):
    try:
        result = Runner.run_sync(agent, text)
    except APIError:  # The provider has bad moments, so try once more.
        result = Runner.run_sync(agent, text)
    return result.final_output


ticket = "Order 7 arrived broken. I want my money back."
outcome = ask(triage, ticket)
print(ask(writer, f"Ticket: {ticket}\nOutcome: {outcome}"))
