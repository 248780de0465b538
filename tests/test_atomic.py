import pytest

from scrimmage.atomic import write_atomically


def test_a_write_that_fails_half_way_leaves_the_old_file_and_no_draft(tmp_path):
    def pieces():
        yield b"new"
        raise OSError("the disk is full")

    file = tmp_path / "result.json"
    write_atomically(file, b"old")
    with pytest.raises(OSError, match="the disk is full"):
        write_atomically(file, pieces())
    assert file.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [file]


def test_a_private_file_replaces_a_public_one(tmp_path):
    file = tmp_path / "state.json"
    file.write_text("old")
    write_atomically(file, [b"n", b"ew"], mode=0o600)
    assert file.read_bytes() == b"new"
    assert file.stat().st_mode & 0o777 == 0o600
