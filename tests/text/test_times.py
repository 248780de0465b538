import pytest

from scrimmage.text.times import format_iso, parse_iso, unix_seconds

NOON = 1896091200


@pytest.mark.parametrize(
    "written",
    [
        NOON,
        NOON * 10**3,
        NOON * 10**6,
        NOON * 10**9,
        f"{NOON}.0",
        "2030-01-31T12:00:00",
        " 2030-01-31t12:00:00z ",
        "2030-01-31 14:00:00 +02:00",
        "2030/01/31 12:00:00 UTC",
        "Thu, 31 Jan 2030 12:00:00 GMT",
    ],
)
def test_every_usual_way_to_write_a_time_reads_the_same(written):
    assert unix_seconds(written) == NOON


@pytest.mark.parametrize(
    "written", ["soon", "", None, "nan", "inf", 10**400, "0001-01-01T00:00+05:00"], ids=lambda v: str(v)[:12]
)
def test_what_is_not_a_time_is_refused(written):
    with pytest.raises(ValueError, match="is not a time; write ISO 8601 or seconds since 1970"):
        unix_seconds(written)


def test_a_time_is_written_in_utc_at_a_fixed_width():
    assert format_iso(parse_iso("2030-01-31T14:00+02:00")) == "2030-01-31T12:00:00.000000Z"
    assert format_iso(parse_iso("2030-01-31"), "milliseconds") == "2030-01-31T00:00:00.000Z"
