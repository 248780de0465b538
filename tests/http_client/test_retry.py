import time
from email.utils import formatdate

import pytest

from scrimmage.http_client.retry import is_transient, pause_after, retry_after


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, None),
        ({"retry-after": "7"}, 7),
        ({"retry-after": "0"}, 0),
        ({"retry-after": "1", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "1", "retry-after-ms": "soon"}, 1),
        ({"retry-after": "Thu, 01 Jan 2015 00:00:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "-1"}, None),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "inf"}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(headers.get) == seconds


def test_a_date_is_the_time_until_then():
    headers = {"retry-after": formatdate(time.time() + 86400, usegmt=True)}
    assert retry_after(headers.get) == pytest.approx(86400, abs=600)


def test_what_is_worth_another_try():
    assert [status for status in (400, 401, 404, 408, 409, 429, 503) if is_transient(status, "")] == [
        408,
        409,
        429,
        503,
    ]
    assert not is_transient(429, '{"error": {"code": "insufficient_quota"}}')


def test_the_pause_doubles_and_is_never_shorter_than_was_asked():
    assert [pause_after(attempt, 1, asked=3) for attempt in (0, 1, 2, 3, 50)] == [3, 3, 4, 8, 32]
