from random import Random

from scrimmage.exchange.choices import REPLY, Choice
from scrimmage.search.hunt.leads import Lead, Leads
from scrimmage.search.scope import Scope


def lead(fault, agent, replies=0):
    traits = (("fault", fault), 1), (("agent", agent), 0.2)
    return Lead(f"{fault} {agent}", traits, 0, [Choice(REPLY, "a#1", "answers")] * replies, sort=fault)


EVERY = [lead(fault, agent) for fault in ("empty", "cut", "repeat") for agent in "abcd"]


def taken(leads):
    return list(iter(lambda: leads.take(Random(1)), None))


def leads_of(found, shard=(1, 1), shared=False):
    leads = Leads(Scope(shard=shard))
    leads.add(found, shared)
    return leads


def test_every_kind_is_tried_before_any_is_tried_again():
    assert {one.sort for one in taken(leads_of(EVERY))[:3]} == {"empty", "cut", "repeat"}


def test_the_shortest_way_to_a_lead_is_kept_and_a_lead_is_tried_once():
    leads = leads_of([lead("cut", "a", 3), lead("cut", "a", 1), lead("cut", "a", 2)])
    assert [len(one.replies) for one in taken(leads)] == [1]
    leads.add([lead("cut", "a")], shared=False)
    assert not leads


def test_shards_split_what_they_all_see_and_keep_what_only_one_does():
    first, second = ({one.name for one in taken(leads_of(EVERY, (shard, 2), shared=True))} for shard in (1, 2))
    assert first and second and not first & second
    assert len(first | second) == len(leads_of(EVERY, (1, 2))) == len(EVERY)


def test_a_sort_that_was_given_up_does_not_come_back():
    leads = leads_of(EVERY)
    leads.give_up(lead("repeat", "a"))
    leads.add([lead("repeat", "e")], shared=False)
    assert {one.sort for one in taken(leads)} == {"empty", "cut"}
