"""A request of any shape is answered and can be judged, and no secret is quoted in part."""

import copy
import random

from scrimmage.checks.refused import verdict
from tests.refusals.test_rules import ROWS, send
from tests.support import conversations as c
from tests.support.gateway import serving

ODD = [None, "", " ", 0, -1, 1.5, True, [], {}, [None], [[]], [{}], ["x"], {"type": None}, "rs_1", "tool", 10**30]
SECRET = "hush-0123456789-'quiet\"-abcdefghij"


def places(value):
    """Each container in it, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def spoilt(asked, chance):
    body = copy.deepcopy(asked.body)
    for _ in range(chance.randint(1, 2)):
        container, key = chance.choice(list(places(body)))
        container[key] = copy.deepcopy(chance.choice(ODD))
        if chance.random() < 0.2 and container is not body:
            del container[key]
    return asked._replace(body=body)


def test_a_request_of_any_shape_is_answered(tmp_path):
    chance = random.Random(0)
    with serving(tmp_path, "main: ok") as gateway:
        statuses = {send(gateway, spoilt(row.breaks, chance)).status for row in ROWS * 5}
        assert statuses == {200, 400, 404}
        assert "would refuse" in verdict(gateway.history).message


def test_a_secret_is_not_cut_in_two(tmp_path):
    with serving(tmp_path, "main: ok", secrets={"KEY": SECRET}) as gateway:
        for before in range(0, 200, 9):
            words = "x" * before + SECRET
            send(gateway, c.chat(c.USER, c.chat_calls("a") | {"content": words}, c.said("user", words)))
            send(gateway, c.responses(c.USER, c.reasoning(summary=[c.text(words)]), c.USER))
        seen = str(gateway.data("observed.refusal"))
    assert "[redacted KEY]" in seen
    assert "hush" not in seen
