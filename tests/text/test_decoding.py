import pytest

from scrimmage.text.decoding import decode_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    assert decode_text("name: Zoë\r\nage: 3\r".encode(encoding)) == "name: Zoë\nage: 3\n"


def test_bytes_that_are_not_text_are_refused_unless_the_caller_says_otherwise():
    with pytest.raises(UnicodeDecodeError):
        decode_text(b"caf\xe9")
    assert decode_text(b"caf\xe9", "replace") == "caf\ufffd"
