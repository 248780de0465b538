"""A LangGraph subgraph that gets a quote from a model, pauses for a person's approval, and is resumed."""

import json
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from openai import OpenAI


class Order(TypedDict, total=False):
    customer: str
    outcome: str


@task
def send_quote(customer: str) -> str:
    """A task's result is saved, so that resuming does not do it again."""
    question = [{"role": "user", "content": f"Quote a price for {customer}."}]
    quote = OpenAI().chat.completions.create(model="gpt-4o-mini", messages=question).choices[0].message.content
    with open("outbox.jsonl", "a") as outbox:
        print(json.dumps({"type": "quote.sent", "customer": customer}), file=outbox)
    return quote


def negotiate(order: Order) -> Order:
    quote = send_quote(order["customer"]).result()
    return {"outcome": f"{quote}: {interrupt('Accept this quote?')}"}


sales = StateGraph(Order).add_node(negotiate).add_edge(START, "negotiate").compile()
company = StateGraph(Order).add_node("sales", sales).add_edge(START, "sales").compile(checkpointer=InMemorySaver())
thread = {"configurable": {"thread_id": "acme"}}
company.invoke({"customer": "Acme"}, thread)
print(company.invoke(Command(resume="accepted"), thread)["outcome"])
