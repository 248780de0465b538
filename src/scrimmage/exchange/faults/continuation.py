"""Whether one request is a retry of another, or comes after it in the same conversation."""

from itertools import islice

from scrimmage.text.volatile import ATTEMPT, ISO_DATE, TIME_OF_DAY, UNIX_TIME, any_of
from scrimmage.wire.model import Message, Prompt

_INCIDENTAL = any_of(ATTEMPT, ISO_DATE, TIME_OF_DAY, UNIX_TIME, ignore_case=True)
_DISTINCTIVE = 40
"""Text this long is not a part of another conversation's by chance."""


def goes_on_from(later: Prompt, earlier: Prompt) -> bool:
    """It still has the message with which the earlier one ended. What came before may be trimmed or summed up."""
    then = _spoken(earlier)
    now = _spoken(later)
    if then and then[-1].call_id:  # No other conversation has that call.
        return any(message.call_id == then[-1].call_id for message in now)
    if not _restates(later.system, earlier.system):
        return False
    if now[: len(then)] == then:
        return True
    *past, last = then
    place = next((place for place in reversed(range(len(now))) if _is_again(now[place], last)), None)
    if place is None:
        return False
    new = (message for message in now[:place] if not any(_is_again(message, old) for old in past))
    summaries = 1 if place < len(past) else 0
    return len(list(islice(new, summaries + 1))) <= summaries


def _spoken(prompt: Prompt) -> list[Message]:
    return [message for message in prompt.messages if message.role != "system"]


def _is_again(later: Message, earlier: Message) -> bool:
    if later.role != earlier.role:
        return False
    if later.call_id or earlier.call_id:
        return later.call_id == earlier.call_id
    return _restates(later.text, earlier.text)


def _restates(later: str, earlier: str) -> bool:
    """The same text but for the time, or a good part of it, or all of it with something added, such as an error."""
    if later == earlier:
        return True
    later = _INCIDENTAL.sub("", later)
    earlier = _INCIDENTAL.sub("", earlier)
    if len(later) < len(earlier):
        return len(later) >= _DISTINCTIVE and later in earlier
    added = later[len(earlier) :]
    return bool(earlier) and later.startswith(earlier) and not added[:1].isalnum()
