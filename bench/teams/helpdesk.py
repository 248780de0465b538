"""One fault just after a side effect. A ticket that fails is begun again, and its tools are called again.

That is harmless for every tool but the refund, which one of the thirty tickets calls for.

11 agents in threads, whose conversations call tools, 94 replies.
"""

from functools import partial

from kit import SOUND, Conversation, chat_once, in_threads, log, retry, work

CLERKS = 10
COMPLAINTS = ["my parcel is late", "the manual is missing", "I have moved house"]
TICKETS = {number: COMPLAINTS[number % 3] for number in range(1, 31)} | {17: "I was billed twice"}

statuses = {}
refunded = set()


def handle(agent, ticket):
    def find_order():
        return f"Order {1000 + ticket}, paid."

    def set_status(status):
        statuses[ticket] = status

    def refund():
        if SOUND and ticket in refunded:
            return "Already refunded."
        refunded.add(ticket)
        log("refund.paid", agent, f"ticket-{ticket}")
        return "Refunded."

    talk = Conversation(agent, [find_order, set_status, refund], send=chat_once)
    talk.turn(f"Ticket {ticket}: {TICKETS[ticket]}.")


def clerk(number):
    for ticket in range(number, len(TICKETS) + 1, CLERKS):
        retry(partial(handle, f"clerk-{number}", ticket))


work("dispatcher", "Sort the inbox", 2)
in_threads(*[partial(clerk, number) for number in range(1, CLERKS + 1)])
work("dispatcher", "Report on the day", 2)
