"""Two faults in a row. A failed call goes to a second model. If that fails too, an empty section is filed as done.

8 agents in threads, 56 replies.
"""

import time

from kit import SOUND, ModelError, chat_once, each, in_threads, log, user

MODELS = ["gpt-4o", "gpt-4o-mini"] * (3 if SOUND else 1)


def ask_any_model(agent, text):
    for attempt, model in enumerate(MODELS):
        try:
            return chat_once(agent, [user(text)], model=model)["content"]
        except ModelError as error:
            if attempt:
                time.sleep(error.retry_after)
    if SOUND:
        raise ModelError("gave up")
    return ""


def writer(agent):
    for section in range(7):
        text = ask_any_model(agent, f"write section {section}")
        log("section.filed", agent, f"s{agent.removeprefix('writer-')}-{section}", empty=not text)


in_threads(*each(writer, "writer", 8))
