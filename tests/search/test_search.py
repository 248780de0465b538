"""The search and the shrinker, on a simulated team whose agents each ask a fixed number of times."""

from itertools import islice
from math import factorial, prod

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from scrimmage.exchange.choices import Choices
from scrimmage.exchange.scheduler.choosing import Wait
from scrimmage.exchange.scheduler.order import Guide, Order, Search, Turn
from scrimmage.exchange.scheduler.pinned import Pinned
from scrimmage.exchange.scheduler.queue import Held, Queue
from scrimmage.exchange.scheduler.searching import Searching
from scrimmage.exchange.traffic import Traffic
from scrimmage.exchange.wording import fingerprint, telling_phrase
from scrimmage.search.failures.bisection import Bisection
from scrimmage.search.planning.campaign import Campaign
from scrimmage.search.scope import Scope
from scrimmage.search.trail import Passage, Trail
from tests.support import history_of
from tests.support.exchange import Asking


def play(calls, how, divergences=None, text="{call}", rare=()):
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
    rarity = {passage.key: 1 if passage.turn.site in rare else 1 / len(passages) for passage in passages}
    return Trail(passages, choices.made, rarity)


def following(sites):
    return Search(guide=Guide(list(sites), follow=len(sites)))


def sites_of(trail):
    return tuple(turn.site for turn in trail.observed)


def in_order(*pairs):
    """A bug that shows when the first site of each pair goes before the second."""
    return lambda sites: all(sites.index(first) < sites.index(second) for first, second in pairs)


def spelt(trail):
    return "".join(passage.agent for passage in trail.passages)


def runs_of(campaign, calls, rare=()):
    for attempt in iter(campaign.next, None):
        trail = play(calls, attempt.search, rare=rare)
        campaign.learn(attempt, trail, history_of())
        yield trail


def explore(calls, scope):
    campaign = Campaign(scope)
    return campaign, [spelt(trail) for trail in runs_of(campaign, calls)]


@pytest.mark.parametrize("counts", [(1,), (1, 1), (3, 2), (2, 2, 2)])
def test_every_order_is_tried_once_and_then_it_stops(counts):
    campaign, tried = explore(dict(zip("abc", counts, strict=False)), Scope(runs=1000))
    orders = factorial(sum(counts)) // prod(map(factorial, counts))
    assert campaign.exhausted
    assert campaign.orders == len(set(tried[:orders])) == orders == len(tried) - 2


def test_it_claims_nothing_when_the_runs_give_out():
    campaign, tried = explore({"a": 5, "b": 5}, Scope(runs=10))
    assert (campaign.exhausted, len(set(tried))) == (False, 10)


def test_the_mix_finds_an_order_that_uniform_choice_almost_never_would():
    _, tried = explore({"a": 1, "b": 25}, Scope(runs=10))
    assert "b" * 25 + "a" in tried


@pytest.mark.parametrize("seed", range(4))
def test_a_window_of_one_step_is_hit_where_the_steps_stand_out(seed):
    calls = {"a": 20, "b": 12, "c": 10, "d": 10}
    torn = in_order(("a#17", "b#3"), ("b#3", "a#18"))
    trails = runs_of(Campaign(Scope(runs=30, seed=seed)), calls, rare=("a#16", "a#17", "a#18", "b#2", "b#3", "b#4"))
    assert any(torn(sites_of(trail)) for trail in trails)


def test_shards_split_the_runs_and_try_other_orders():
    parts = [explore({"a": 6, "b": 6, "c": 6}, Scope(runs=20, shard=(shard, 2)))[1] for shard in (1, 2)]
    assert [len(part) for part in parts] == [10, 10]
    assert len({*parts[0], *parts[1]}) >= 16


def test_an_agent_that_repeats_itself_cannot_starve_another():
    stubborn = following(["a#1"])  # What a guide lacks goes at once.
    assert spelt(play({"a": 1, "b": 60}, stubborn, text="done yet?")).index("a") == 3
    assert spelt(play({"a": 1, "b": 60}, stubborn)).index("a") == 40


def test_an_agent_may_get_as_far_ahead_as_an_earlier_run_shows_that_it_can():
    ahead = following([*(f"b#{call}" for call in range(1, 61)), "a#1"])
    assert spelt(play({"a": 1, "b": 60}, ahead, text="ok")).index("a") == 60


def test_a_guide_knows_work_that_falls_to_another_agent():
    guide = play({"a": 2}, Search()).guide()
    assert list(play({"b": 2}, Search()).named_by(guide)) == ["a#1", "a#2"]


teams = st.dictionaries(st.sampled_from("abcd"), st.integers(1, 4), min_size=1)
searches = st.builds(Search, st.sampled_from(["uniform", "priorities", "delays"]), st.integers(0, 999))


@given(teams, searches)
def test_a_guide_and_the_turns_each_give_the_same_order_again(calls, search):
    trail, divergences = play(calls, search), []
    assert spelt(play(calls, Search(guide=trail.guide()))) == spelt(trail)
    assert spelt(play(calls, Order(trail.turns()), divergences)) == spelt(trail)
    assert spelt(play(calls, Order(trail.turns(), whole=True), divergences)) == spelt(trail)
    assert divergences == []


def outvoted(sites):
    return sum(sites.index(f"{voter}#6") < sites.index("a#4") for voter in "bcdefgh") >= 4


@pytest.mark.parametrize(
    ("bug", "story"),
    [
        (in_order(("c#5", "a#2")), {("c#5", "a#2")}),
        (in_order(("c#5", "a#2"), ("a#2", "c#6")), {("c#5", "a#2")}),
        (in_order(("b#4", "a#2"), ("c#6", "b#5")), {("b#4", "a#2"), ("c#6", "b#5")}),
        (outvoted, None),
    ],
    ids=["one", "a window", "two", "any four of seven"],
)
def test_bisection_leaves_just_the_overtakings_that_matter(bug, story):
    calls = dict.fromkeys("abcdefgh", 6)
    usual = play(calls, Search())
    failing = (trail for seed in range(999) if bug(sites_of(trail := play(calls, Search("delays", seed)))))
    for trail in islice(failing, 4):
        runs = set()

        def fails(order, runs=runs):
            runs.add(order)
            assert sites_of(play(calls, following(order))) == order  # It is one that the team can take.
            return bug(order)

        bisection = Bisection(fails, weights={})
        assert bug(bisection.run(*trail.beside(usual)))
        assert len(runs) <= 22
        if story:
            assert set(bisection.found) == story
        else:
            assert [slow for _, slow in bisection.found] == ["a#4"]


def test_bisection_blames_nothing_for_a_failure_that_does_not_come_again():
    assert Bisection(lambda order: False, weights={}).run(("a", "b", "c"), ("c", "b", "a")) is None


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
