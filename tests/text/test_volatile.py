import pytest

from scrimmage.text import volatile


@pytest.mark.parametrize(
    ("kind", "text", "left"),
    [
        (volatile.ISO_DATE, "at 2030-01-31T12:00:00.5+02:00, 2030/1/3", "at _, _"),
        (volatile.SLASHED_DATE, "31/1/2030 or 1/2", "_ or 1/2"),
        (volatile.SPELT_DATE, "Thursday, January 31, 2030 or 31 Jan 2030 or May 3", "_ or _ or May 3"),
        (volatile.TIME_OF_DAY, "9:05:01.25 or 3:2", "_ or 3:2"),
        (volatile.UNIX_TIME, "1896091200.5 or 1896091200", "_ or 1896091200"),
        (volatile.NUMBER_GROUPS, "2030-01-31 12:00:00.5 or 1-2", "_ or 1-2"),
        (volatile.LONG_NUMBER, "12345.6 or 1234", "_ or 1234"),
        (volatile.DECIMAL, "3 failed in 0.12s", "3 failed in _s"),
        (volatile.ATTEMPT, "attempt #2 of entry 3", "_ of entry 3"),
        (volatile.UUID, "id_123e4567-e89b-12d3-a456-426614174000", "id__"),
        (volatile.hex_id(8), "deadbee1 deadbeef dead1", "_ deadbeef dead1"),
        (volatile.MEMORY_ADDRESS, "<Task at 0x7f3a>", "<Task at _>"),
        (volatile.PATH, "'/tmp/x/a.py' and src/a.py", "'_' and src/a.py"),
        (volatile.FOLDER, "/tmp/x/a.py", "_a.py"),
        (volatile.RUN_FOLDER, "in -tmp-scrimmage-run-12-0a1b2c3d-workspace", "in _-workspace"),
        (volatile.SHELL_NOTE, "Chunk ID: a1 Wall time: 0.5 PGID: 7", "Chunk ID: _ Wall time: _ PGID: _"),
        (volatile.REDACTION, "[redacted API_KEY] [done]", "_ [done]"),
    ],
)
def test_each_kind_finds_its_own_and_leaves_the_rest(kind, text, left):
    assert volatile.any_of(kind).sub("_", text) == left
