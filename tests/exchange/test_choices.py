"""What a run draws, and what it records."""

from random import Random

from scrimmage.exchange.choices import Choices
from scrimmage.search.failures.shrinking import simpler


def test_a_draw_depends_on_its_seed_and_key_and_on_no_other_draw():
    busy = Choices(7)
    busy.random("bob#1").random()
    assert busy.random("ann#1").random() == Choices(7).random("ann#1").random()
    assert len({Choices(seed).random(site).random() for seed in (7, 8) for site in ("ann#1", "ann#2")}) == 4


def test_a_seed_draws_what_it_drew_in_the_first_release():
    assert Choices(3).random("0 ann 2").random() == Random("3 0 ann 2").random()
    assert Choices(3).random().random() == Random(3).random()


def test_a_kind_of_choice_that_shrinking_has_never_seen_is_shrunk():
    choices = Choices()
    for site in "abcdefg":
        choices.record("parallel calls", site, 2)

    def fails(cause):
        return {"c", "f"} <= {choice.site for choice in cause}

    best = choices.made
    while smaller := next(filter(fails, simpler(best)), None):
        best = smaller
    assert [choice.site for choice in best] == ["c", "f"]
