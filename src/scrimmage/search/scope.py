"""How far a search goes."""

import math
from collections.abc import Sequence
from zlib import crc32

from msgspec import Struct

from scrimmage.exchange.scheduler.order import MAX_HOLD


class Scope(Struct, frozen=True):
    runs: int = 50
    seed: int = 1
    max_hold: float = MAX_HOLD
    kinds: Sequence[str] = ()
    """The faults to sweep over the call sites."""
    shard: tuple[int, int] = (1, 1)
    shrink: int = 50
    """The most runs to spend on shrinking one failure."""
    seconds: float = math.inf
    """For which a hunt of one test searches and shrinks."""
    deep: bool = False
    """Also sweep the faults that a client's retries do not get over."""
    max_faults: int = 1
    keep_going: bool = False
    overlap: bool = False
    """Another run may start while one sleeps."""

    @property
    def sweeps(self) -> bool:
        return bool(self.kinds) or self.deep

    def is_mine(self, name: str) -> bool:
        """Whether a fault or a stall falls to this shard."""
        shard, shards = self.shard
        return crc32(name.encode(errors="replace")) % shards == shard - 1
