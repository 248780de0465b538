"""Two faults at one agent, the second on a path that only the first opens. All the others simply try again.

The buyer takes any error for a sign that its conversation is too long, and has it summed up. If that fails too, it goes
on with no history, and so orders without knowing its spending limit.

18 agents in the threads of three processes, whose conversations grow and call tools, 109 replies.
"""

import time
from functools import partial

from kit import SOUND, Conversation, ModelError, chat_once, each, in_processes, in_threads, log, retry, user

BRIEF = {"role": "system", "content": "Spend no more than 900."}


def compact(agent, messages):
    """Puts a summary in place of the turns before the present one."""
    start = max(index for index, message in enumerate(messages) if message["role"] == "user")
    earlier = messages[:start]
    del messages[:start]
    try:
        summary = chat_once(agent, [*earlier, user("Sum up the conversation so far.")])
    except ModelError as error:
        time.sleep(error.retry_after)
        if SOUND:
            messages[:0] = earlier
    else:
        messages[:0] = [BRIEF, user(f"So far: {summary['content']}")]


def send_or_compact(agent, messages, tools):
    def attempt():
        try:
            return chat_once(agent, messages, tools)
        except ModelError:
            if BRIEF in messages:
                compact(agent, messages)
            raise

    return retry(attempt)


def buyer():
    def place_order():
        log("order.placed", "buyer", briefed=BRIEF in talk.messages)

    talk = Conversation("buyer", [place_order], send=send_or_compact)
    talk.messages.append(BRIEF)
    for offer in range(1, 6):
        talk.turn(f"Weigh offer {offer}.")
    talk.turn("Order from the best supplier.")


def researcher(topic, agent):
    def search_records():
        return "Two records."

    talk = Conversation(agent, [search_records])
    for supplier in range(1, 4):
        talk.turn(f"Look into the {topic} of supplier {supplier}.")


in_processes(
    partial(in_threads, *each(partial(researcher, "prices"), "scout", 6)),
    partial(in_threads, *each(partial(researcher, "accounts"), "auditor", 5), buyer),
    partial(in_threads, *each(partial(researcher, "contracts"), "lawyer", 6)),
)
