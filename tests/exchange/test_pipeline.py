"""A channel that the product does not have gets faults, a scheduler and a cassette from the one pipeline."""

import asyncio
from functools import partial

import httpx
import pytest
from msgspec import Struct

from scrimmage.exchange import cassette
from scrimmage.exchange.asks import names
from scrimmage.exchange.base import Endpoint, Exchange, Outcome
from scrimmage.exchange.cassette import Playback, Recordings
from scrimmage.exchange.channels import CHANNELS, Channel
from scrimmage.exchange.choices import Choice, Choices
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.injector import FaultInjector
from scrimmage.exchange.faults.responses import CutStream, Http
from scrimmage.exchange.pipeline import Pipeline
from scrimmage.exchange.scheduler.order import AFTER, Guide, Search
from scrimmage.exchange.scheduler.queue import Queue
from scrimmage.exchange.scheduler.quiet import Quiet
from scrimmage.exchange.scheduler.scheduler import Scheduler
from scrimmage.exchange.scheduler.searching import Searching
from scrimmage.exchange.traffic import Traffic
from scrimmage.history import FORMAT, History, Log, Result, RunFolder
from scrimmage.history.secrets import Secrets
from scrimmage.sandbox.activity import activity
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.search.failures.story import story
from scrimmage.search.failures.timeouts import suspect
from scrimmage.search.trail import Trail
from scrimmage.web import Response, Site
from tests.support import PATIENCE

SHOP = Channel("shop", "order", "request", "shop", "shop.ordered", ("shop.replied",))


class Purchase(Exchange, kw_only=True):
    channel = SHOP


class Shop(Endpoint[Purchase]):
    def __init__(self, log, pipeline):
        self.log, self.pipeline, self.sold = log, pipeline, []
        self.recordings = Recordings()

    async def handle(self, request):
        purchase = Purchase(agent=request.agent, action="buy", request=request)
        return (await self.pipeline.carry(purchase, self)).response

    def record_request(self, purchase):
        purchase.seq = self.log.add(
            "shop.ordered", {"text": purchase.request.body.decode()}, source="shop", agent=purchase.agent
        ).seq

    def refusal(self, purchase):
        return None if purchase.request.body else purchase.error(422, "buy what?")

    async def answer(self, purchase):
        self.sold.append(purchase.agent)
        self.recordings.add(purchase, purchase.request.body, len(self.sold))
        return Outcome(Response.json({"receipt": len(self.sold)}))

    def record_outcome(self, purchase, outcome):
        data = {"request": purchase.seq, "hung_up": purchase.hung_up, "site": purchase.site}
        self.log.add("shop.replied", data, source="shop")


class ShopHttp(Http, frozen=True):
    usual_channel = SHOP


class ShopCut(CutStream, frozen=True):
    usual_channel = SHOP


@pytest.fixture
def log(tmp_path):
    log = Log(RunFolder(tmp_path))
    log.add("run.started", {"format": FORMAT})
    yield log
    log.close()


def with_faults(log, *faults):
    return Pipeline(inject=FaultInjector(faults, Choices(), None, log, Supervisor()).inject)


def trade(shop, work):
    """`work` gets a function that buys something as an agent."""

    async def buy(client, agent, thing="tea"):
        return await client.post(f"/a/{agent}/shop", content=thing)

    async def main():
        crashes = []
        async with Site(crashes.append) as site:
            site.mount("/shop", shop.handle)
            async with httpx.AsyncClient(base_url=site.url, trust_env=False, timeout=PATIENCE, verify=False) as client:
                await work(partial(buy, client))
        assert crashes == []

    asyncio.run(main())
    return History.load(shop.log.folder.path)


def replies(history, field):
    return [event.data[field] for event in history.of("shop.replied")]


def test_a_request_is_recorded_then_refused_or_faulted_then_answered(log):
    fault = ShopHttp("http", "ann", call=1, times=2, status=503, retry_after=1.5)
    shop = Shop(log, with_faults(log, fault, Http("http")))

    async def work(buy):
        assert (await buy("ann", "")).status_code == 422
        assert (await buy("ann")).headers["retry-after-ms"] == "1500"
        assert (await buy("ann")).json() == {"receipt": 1}

    history = trade(shop, work)
    assert [event.type.partition(".")[2] for event in history][1:] == [
        *("ordered", "replied"),
        *("ordered", "injected", "replied"),
        *("ordered", "replied"),
    ]
    assert story(history, Trail.of(history), [fault], "it ended")[0].text == "ann's order 2 was refused with a 503"


def test_a_retry_shifts_no_later_site(log):
    shop = Shop(log, with_faults(log, ShopHttp("http", call=2, times=2)))

    async def work(buy):
        for thing in ("tea", "jam", "jam", "jam", "jam", "oil"):
            await buy("ann", thing)

    sites = replies(trade(shop, work), "site")
    assert [site.removeprefix("ann:buy") for site in sites] == ["#1", "#2", "#2+1", "#2+2", "#3", "#4"]


def test_a_fault_with_no_wording_of_its_own_is_still_told(log):
    class Snub(Fault, frozen=True):
        usual_channel = SHOP

        async def apply(self, injection):
            injection.record()
            return injection.spoilt(injection.exchange.empty())

    history = trade(Shop(log, with_faults(log, Snub("snub"))), lambda buy: buy("ann"))
    assert story(history, Trail.of(history), [Snub("snub")], "it ended")[0].text == "ann's order 1 met the fault snub"


@pytest.mark.parametrize(("first", "second"), [("ann", "bob"), ("bob", "ann")])
def test_the_scheduler_waits_for_the_order_that_it_is_given(log, first, second):
    traffic = Traffic()
    choices = Choices()
    guide = Guide([f"{first}:buy#1", f"{second}:buy#1"], follow=2, lags={f"{first}:buy#1": PATIENCE})
    queue = Queue(traffic, choices)
    scheduler = Scheduler(
        queue,
        Searching(Search(max_hold=PATIENCE, guide=guide), queue, choices),
        Quiet(activity(list), traffic, horizon=1, spins=False, lingers=False, own_timers=True),
        traffic=traffic,
        choices=choices,
        log=log,
        clock=Clock(log.now, most_held=PATIENCE),
        drain=lambda: None,
        max_hold=PATIENCE,
    )
    shop = Shop(log, Pipeline(traffic, hold=scheduler.hold))

    async def work(buy):
        running = asyncio.create_task(scheduler.run())
        early = asyncio.create_task(buy(second))
        while not queue.waiting:
            await asyncio.sleep(0)
        await asyncio.gather(early, buy(first))
        running.cancel()

    history = trade(shop, work)
    assert shop.sold == [first, second]
    assert [event.agent for event in history.of("shop.ordered")] == [second, first]
    assert [event.data["kind"] for event in history.of("observed.turn")] == ["shop", "shop"]
    assert choices.made == [Choice(AFTER, f"{second}:buy#1", f"{first}:buy#1")]


def test_a_cassette_keeps_the_answers_that_arrived_and_plays_each_once(log, tmp_path):
    class Receipts(Struct):
        receipts: list[int]

    shop = Shop(log, with_faults(log, ShopCut("cut_stream", call=2, clean=True)))

    async def work(buy):
        for thing in ("tea", "jam", "jam"):
            await buy("ann", thing)

    trade(shop, work)
    cassette.save(tmp_path / "tape.json", Secrets({}, print), Receipts(shop.recordings.in_order()))
    receipts = cassette.load(tmp_path / "tape.json", Receipts).receipts
    playback = Playback(receipts, key=lambda receipt: "buy")
    asked = ("tea", "jam", "tea", "oil")
    assert [playback.play(Purchase(agent="ann"), "buy", thing, lambda _: 1) for thing in asked] == [1, 3, 1, None]


def test_the_search_knows_a_registered_channels_requests_and_hang_ups_apart_from_the_models(log, request):
    CHANNELS.append(SHOP)
    request.addfinalizer(CHANNELS.pop)
    asked = log.keep_list([{"role": "user", "text": "Plan the tea."}])
    log.add("model.requested", {"messages": asked}, source="gateway", agent="ann", t=0)
    ordered = log.add("shop.ordered", {"text": "Buy the tea."}, source="shop", agent="ann", t=1)
    log.add("shop.replied", {"request": ordered.seq, "hung_up": True}, source="shop", t=3)
    history = History.load(log.folder.path)
    assert names(history) == {("model", "ann", 1): "Plan the tea.", ("shop", "ann", 1): "Buy the tea."}
    hang_up = suspect(history, Result(test_id="t", name="t", status="FAIL"))
    assert (hang_up.exchange, hang_up.seconds) == (("shop", "ann", 1), 2)


def test_another_action_with_the_same_body_is_no_retry():
    traffic = Traffic()
    purchases = [Purchase(agent="ann", action=action) for action in ("buy", "cancel", "buy")]
    for purchase in purchases:
        traffic.arrive(purchase)
        traffic.fail(purchase)
    assert [purchase.site for purchase in purchases] == ["ann:buy#1", "ann:cancel#1", "ann:buy#1+1"]
