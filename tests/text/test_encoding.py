import math

import msgspec

from scrimmage.text.encoding import encode


def test_half_a_surrogate_pair_beside_an_infinite_number_is_still_json():
    stored = encode({"text": "é\ud800", "numbers": [math.inf, math.nan, 1.5]})
    assert msgspec.json.decode(stored) == {"text": "é?", "numbers": [None, None, 1.5]}
