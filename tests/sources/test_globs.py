"""A followed glob finds what `glob.glob` finds, without reading the whole tree at each look."""

import glob
import os

import pytest

from scrimmage.sources.globs import Glob
from tests.support import wait_until

FILES = ["log", "a/log", "a/b/log", "a/b/c.jsonl", ".hidden/log", "a/.log", "logs/x/a/log", "new/a/b/log"]


def make(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()


@pytest.mark.parametrize(
    "pattern",
    ["**/log", "**", "a/**", "*/log", "**/a/**/log", "**/**/*.jsonl", ".*/log", "**/.l*", "./l?g", "a/../*/log", "/"],
)
def test_it_agrees_with_the_standard_library_as_files_come_and_go(tmp_path, pattern):
    pattern = f"{tmp_path}/**/log" if pattern == "/" else pattern
    followed = Glob(pattern, tmp_path)

    def compare():
        found = followed.names(), glob.glob(pattern, root_dir=tmp_path, recursive=True)
        ours, theirs = ({name for name in names if (tmp_path / name).is_file()} for names in found)
        assert ours == theirs
        return ours

    for name in FILES:
        make(tmp_path / name)
        compare()
    assert compare()
    (tmp_path / "a").rename(tmp_path / "moved")
    compare()
    make(tmp_path / "a/b/log")
    compare()


def test_links_are_followed_and_a_circle_ends(tmp_path):
    make(tmp_path / "outside/log")
    (tmp_path / "root").mkdir()
    for name, target in {"out": "../outside", "one": ".", "two": "."}.items():
        (tmp_path / "root" / name).symlink_to(target)
    assert Glob("**/log", tmp_path / "root").names() == ["out/log"]


def test_only_a_folder_that_changed_is_read_again(tmp_path, monkeypatch):
    for name in FILES:
        make(tmp_path / name)
    followed, read, scandir = Glob("**/*.jsonl", tmp_path), set(), os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: read.add(os.path.relpath(path, tmp_path)) or scandir(path))

    def is_at_rest():
        read.clear()
        followed.names()
        return not read

    wait_until(is_at_rest)
    make(tmp_path / "logs/x/late.jsonl")
    assert followed.names() == ["a/b/c.jsonl", "logs/x/late.jsonl"]
    assert read == {"logs/x"}
