"""The ids that we give responses and their items. They tell what an item came with, so that needs no memory."""

import re
from collections.abc import Callable
from typing import NamedTuple

from scrimmage.wire.model import Message

_OURS = re.compile(
    r"[a-z]+_(?P<serial>[0-9]{1,18})(?:_(?P<place>[0-9]{1,6})|_(?P<hosted>h[0-9]{1,6}))?(?P<reasoned>_r)?"
)
_BESIDE_THE_TURNS = ("rs_", "ws_", "fs_", "ci_", "ig_", "mcp_", "mcpl_", "cmp_")


class Ids(NamedTuple):
    """For the items of one response."""

    serial: int
    reasoned: bool

    def of(self, prefix: str, place: int | None = None) -> str:
        return self._id(prefix, "" if place is None else f"_{place}")

    def of_hosted(self, prefix: str, place: int) -> str:
        return self._id(prefix, f"_h{place}")

    def _id(self, prefix: str, place: str) -> str:
        return f"{prefix}_{self.serial}{place}{'_r' if self.reasoned else ''}"


def response_id(serial: int) -> str:
    return f"resp_{serial}"


def reasoning_id(serial: int) -> str:
    return f"rs_{serial}"


def reasoning_of(item_id: str) -> str | None:
    """The id of the reasoning item that an item of ours came with."""
    item = _OURS.fullmatch(item_id)
    if item is None or not item["reasoned"]:
        return None
    return reasoning_id(int(item["serial"]))


def is_hosted(id: str) -> bool:
    """Whether it is from `Ids.of_hosted`."""
    item = _OURS.fullmatch(id)
    return bool(item and item["hosted"])


def is_a_turn(item_id: str) -> bool:
    """Reasoning and the provider's own calls are not."""
    return not item_id.startswith(_BESIDE_THE_TURNS) and not is_hosted(item_id)


def referred(reference: str, stored: Callable[[str], Message | None]) -> Message | None:
    """The text or the call that an item's id stands for, given our replies by their responses' ids."""
    item = _OURS.fullmatch(reference)
    if not item:
        return None
    reply = stored(response_id(int(item["serial"])))
    if not reply:
        return None
    if item["place"] is None:
        return Message("assistant", reply.text)
    place = int(item["place"])
    return Message("assistant", calls=reply.calls[place : place + 1])
