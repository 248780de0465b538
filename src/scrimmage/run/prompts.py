"""A request as the text by which faults and turns know it."""

from scrimmage.chaos.wording import texts_of
from scrimmage.gateway.call import Call


def call_texts(call: Call) -> list[str]:
    return texts_of(call.prompt.system, [(message.role, message.text) for message in call.prompt.messages])
