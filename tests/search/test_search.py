"""The search and the shrinker, on a simulated team whose agents each ask a fixed number of times."""

from math import factorial, prod

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from scrimmage.exchange.choices import Choice, Choices
from scrimmage.exchange.scheduler.choosing import Wait
from scrimmage.exchange.scheduler.order import AFTER, Order, Search, Turn
from scrimmage.exchange.scheduler.pinned import Pinned
from scrimmage.exchange.scheduler.queue import Held, Queue
from scrimmage.exchange.scheduler.searching import Searching
from scrimmage.exchange.traffic import Traffic
from scrimmage.exchange.wording import fingerprint, telling_phrase
from scrimmage.search.campaign import Campaign, Reach
from scrimmage.search.shrinking import simpler, size
from scrimmage.search.trail import Passage, Trail
from tests.support import history_of
from tests.support.exchange import Asking


def play(calls, how, divergences=None, text="{call}"):
    traffic, passages = Traffic(), []
    choices = Choices(given=getattr(how, "choices", ()))
    queue = Queue(traffic, choices)
    diverged = lambda *what: divergences.append(what)  # noqa: E731
    chooser = Pinned(how, queue, diverged) if isinstance(how, Order) else Searching(how, queue, choices)

    def ask(agent, call):
        if call <= calls[agent]:
            exchange = Asking(agent=agent, words=[text.format(call=call)])
            traffic.arrive(exchange)
            queue.newcomers.append(Held(exchange))

    for agent in calls:
        ask(agent, 1)
    while queue:
        queue.admit()
        if isinstance(choice := chooser.choose(timers=False), Wait):
            queue.clock += choice.seconds
            continue
        turn = replace(queue.release(choice.held), forced=choice.forced, missed=choice.missed)
        passages.append(Passage(len(passages), choice.held.agent, turn))
        ask(choice.held.agent, turn.call + 1)
    chooser.finish()
    return Trail(passages, choices.made)


def spelt(trail):
    return "".join(passage.agent for passage in trail.passages)


def explore(calls, reach, history=()):
    campaign, tried = Campaign(reach, lucky=False), []
    for attempt in iter(campaign.next, None):
        trail = play(calls, attempt.search)
        campaign.learn(attempt, trail, history_of(*history))
        tried.append((attempt.fault, spelt(trail)))
    return campaign, tried


@pytest.mark.parametrize("counts", [(1,), (1, 1), (3, 2), (2, 2, 2)])
def test_every_order_is_tried_once_and_then_it_stops(counts):
    campaign, tried = explore(dict(zip("abc", counts, strict=False)), Reach(runs=1000))
    orders = factorial(sum(counts)) // prod(map(factorial, counts))
    assert campaign.exhausted
    assert campaign.orders == len(set(tried[:orders])) == orders == len(tried) - 2


def test_it_claims_nothing_when_the_runs_give_out():
    campaign, tried = explore({"a": 5, "b": 5}, Reach(runs=10))
    assert (campaign.exhausted, len(set(tried))) == (False, 10)


def test_the_mix_finds_an_order_that_uniform_choice_almost_never_would():
    _, tried = explore({"a": 1, "b": 25}, Reach(runs=10))
    assert (None, "b" * 25 + "a") in tried


def test_shards_split_the_runs_and_try_other_orders():
    parts = [explore({"a": 6, "b": 6, "c": 6}, Reach(runs=20, shard=(shard, 2)))[1] for shard in (1, 2)]
    assert [len(part) for part in parts] == [10, 10]
    assert len({*parts[0], *parts[1]}) >= 16


def test_an_agent_that_repeats_itself_cannot_starve_another():
    stubborn = Search(choices=[Choice(AFTER, "a#1", "never")])
    assert spelt(play({"a": 1, "b": 60}, stubborn, text="done yet?")).index("a") == 3
    assert spelt(play({"a": 1, "b": 60}, stubborn)).index("a") == 40


teams = st.dictionaries(st.sampled_from("abcd"), st.integers(1, 4), min_size=1)
searches = st.builds(
    Search, st.sampled_from(["uniform", "priorities", "starve"]), st.integers(0, 999), length=st.just(8)
)


@given(teams, searches)
def test_choices_and_turns_each_give_the_same_order_again(calls, search):
    trail, divergences = play(calls, search), []
    assert spelt(play(calls, Search(choices=trail.choices))) == spelt(trail)
    assert spelt(play(calls, Order(trail.telling_turns()), divergences)) == spelt(trail)
    assert spelt(play(calls, Order(trail.turns(), whole=True), divergences)) == spelt(trail)
    assert divergences == []


def test_shrinking_leaves_the_one_reordering_that_matters():
    calls = {"a": 4, "b": 4, "c": 4}

    def fails(trail):
        sites = [turn.site for turn in trail.observed]
        return sites.index("c#3") < sites.index("a#2")

    failing = [trail for seed in range(30) if fails(trail := play(calls, Search("uniform", seed)))]
    assert max(len(trail.reorderings) for trail in failing) > 3
    for best in failing:
        while True:
            trails = (play(calls, Search(choices=cause)) for cause in simpler(best.choices))
            if not (smaller := next((t for t in trails if fails(t) and size(t.choices) < size(best.choices)), None)):
                break
            best = smaller
        assert len(best.reorderings) == 1


@pytest.mark.parametrize(
    ("order", "result", "divergence"),
    [
        (Order([Turn("b"), Turn("a")]), "baca", None),
        (Order([Turn("b"), Turn("b"), Turn("a")]), "bcaa", (2, "a reply to b was due and did not come")),
        (Order([*map(Turn, "aabcc")]), "aabc", (5, "a reply to c was due, but the run ended")),
        (Order([*map(Turn, "abc")], whole=True), "abca", (4, "the order had ended, but a's request 2 came")),
    ],
)
def test_a_pinned_order_says_where_it_diverged(order, result, divergence):
    divergences = []
    assert spelt(play({"a": 2, "b": 1, "c": 1}, order, divergences)) == result
    assert [(turn, message.partition(";")[0]) for turn, message in divergences] == [divergence] * bool(divergence)


def test_a_request_is_known_again_whatever_its_paths_ids_and_dates():
    def request(path, id, date, task):
        return f"In /tmp/{path}/work, job {id}, on {date}: build {task}"

    first = request("x1", "0b5e7a1c-1111-4222-8333-123456789abc", "2030-01-02T03:04:05", "add")
    second = request("y_2", "ffff7a1c-1111-4222-8333-123456789abd", "2031-11-12T13:14:15", "add")
    other = request("z", "12345678", "2030-01-02", "mul")
    assert fingerprint(first) == fingerprint(second) != fingerprint(other)
    assert telling_phrase([first], [[other]]) == "build add"
    assert telling_phrase([first], [[first, "more"]]) is None
