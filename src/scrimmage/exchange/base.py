"""One thing that crosses a team's boundary, what comes of it, and who answers it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct, field

from scrimmage.exchange.channels import Channel
from scrimmage.web import Request, Response

BROKEN_JSON = b'{"id": "broken", "choices": [{"'
JSON = {"content-type": "application/json"}


class Outcome(Struct):
    """What the client is sent, and what that means."""

    response: Response = field(default_factory=Response)
    meaning: Any = None
    """In the channel's own terms. None for a response that cannot be understood, such as a stream that was cut."""
    fault: str | None = None
    """The kind of fault that made or changed it."""
    rest: Callable[[], "Outcome"] | None = None
    """For a stream that is still arriving. Once its body is spent, this gives its ending and its meaning."""


class Exchange(Struct, kw_only=True, dict=True, eq=False):
    """Each channel has a subclass. Faults, the scheduler and cassettes know only what is here."""

    channel: ClassVar[Channel]

    agent: str
    """Empty for a call whose agent cannot be told."""
    request: Request | None = None
    """None for what does not come over a connection."""
    action: str = ""
    """What is called, where that has a name. Exchanges of one action are told apart by their `texts`."""
    targets: Sequence[str] = ()
    """Where it is going, for a fault to aim at."""

    number: int = 0
    """Counts the agent's exchanges on this channel from 1, retries included."""
    strand: str = ""
    """The agent; for one that has several requests out at once, one of its conversations."""
    site: str = ""
    """Names it in every run that reaches it."""
    seq: int = 0
    """Of the event that records its request; 0 where there is none."""
    buffered: bool = False
    """A fault or the scheduler may act on the answer, so none of it may be sent early."""
    on_delivery: Callable[[bool], None] | None = None
    """Set by whoever answers. It is told whether the client got that answer, whole and unchanged."""

    @property
    def texts(self) -> list[str]:
        """What it says, the most telling first. They must be redacted, since phrases cut from them are stored."""
        return []

    @property
    def step(self) -> str:
        """Where it stands in a tool loop, if it does."""
        return ""

    @property
    def news(self) -> str:
        """What tells it from the one before it, unless it only repeats that."""
        return "".join(self.texts[:1])

    @property
    def label(self) -> str:
        """For people to read."""
        return self.action

    @property
    def substance(self) -> object:
        """What a retry sends again."""
        return self.request and self.request.body

    @property
    def hung_up(self) -> bool:
        return self.request is not None and self.request.closed.is_set()

    def has(self, phrase: str | None) -> bool:
        """Every exchange has None."""
        return phrase is None or any(phrase in text for text in self.texts)

    # What can go wrong. A channel overrides those that its protocol has words of its own for.

    def error(self, status: int, message: str, retry_after: float | None = None, code: str | None = None) -> Outcome:
        return Outcome(Response.error(status, message).asking_to_wait(retry_after))

    def empty(self) -> Outcome:
        return Outcome(Response(200, b"{}", JSON))

    def malformed(self) -> Outcome:
        return Outcome(Response(200, BROKEN_JSON, JSON))

    def dropped(self) -> Outcome:
        return Outcome(Response(drop=True))

    def first_part(self, whole: Response) -> bytes:
        """What is left of a response that is cut short."""
        assert isinstance(whole.body, bytes)  # It is `buffered`.
        return whole.body[: len(whole.body) // 2]


E = TypeVar("E", bound=Exchange)

Answer = Callable[[], Awaitable[Outcome]]


class Endpoint(Generic[E]):
    """The far end of a channel. The pipeline calls these in order."""

    def record_request(self, exchange: E) -> None:
        """Writes the request into the history, and sets its `seq`."""

    def refusal(self, exchange: E) -> Outcome | None:
        """For a request that is turned away before any fault can answer it."""
        return None

    async def answer(self, exchange: E) -> Outcome:
        raise NotImplementedError

    def record_outcome(self, exchange: E, outcome: Outcome) -> None:
        """Writes into the history what the client is about to get."""
