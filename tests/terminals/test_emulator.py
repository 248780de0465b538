"""What a terminal shows, held against tmux."""

import json
import random
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scrimmage.report.viewer import film
from scrimmage.sandbox.pseudo_terminal import Window
from scrimmage.terminals.emulator import Emulator
from scrimmage.terminals.pens import PLAIN, Pen, restyled
from scrimmage.terminals.playback import interleaved
from tests.support import need, wait_until

WINDOW = Window(20, 6)
SCREENS = {
    "a bar": "10%\r55%\r\x1b[K100%\r\ndone",
    "wrapping": "x" * 20 + "\r\n" + "y" * 45 + "\x1b[?7l\r\n" + "z" * 25,
    "wide characters": "日本語 e\u0301\r\n" + "a" * 19 + "語",
    "scrolling": "".join(f"{n}\r\n" for n in range(10)) + "\x1b[2;4r\x1b[4Ha\nb\x1b[2H\x1bMc\x1b[r",
    "a second screen": "first\x1b[?1049h\x1b[3;3Hsecond\x1b[?1049l again",
    "editing": "abcdef\x1b[4D\x1b[2P\x1b[@\r\na\tb\bc\x1b7\x1b[5;2Hq\x1b[3b\x1b8d\x1b[2;1H\x1b[L\x1b[4hxy\rz",
    "codes that draw nothing": "\x1b]0;title\x07a\x1b[>4;2m\x1b[?2026hb\x1b=\x07\x1b]8;;x\x1b\\c",
}
PIECES = ["word", "\r\n", "\r", "\n", "\x1bM", "\x1b[2;5r", "\x1b[r", "\x1b[3;7H", "\x1b[H", "\x1b[K", "\x1b[1K"]
PIECES += ["\x1b[J", "\x1b[1J", *(f"\x1b[2{final}" for final in "ABCEFGPSTXd"), "some longer words"]


def shown(text, size):
    emulator = Emulator(WINDOW)
    for start in range(0, len(text), size):
        emulator.write(0, text[start : start + size])
    return ["".join(span.text for span in row.line().spans).rstrip() for row in emulator.rows]


@pytest.fixture(scope="module")
def in_tmux(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tmux")
    command = [need("tmux"), "-u", "-f", "/dev/null", "-S", "s"]

    def tmux(*arguments):
        env = {"LANG": "C.UTF-8", "PATH": "/usr/bin:/bin"}
        return subprocess.check_output([*command, *arguments], cwd=folder, env=env, text=True, timeout=60)

    def show(text):
        (folder / "text").write_bytes(f"{text}\x1b]2;shown\x07".encode())
        size = ["-x", str(WINDOW.columns), "-y", str(WINDOW.lines)]
        pane = tmux("new-session", "-dP", *size, "stty -opost -echo; cat text -").strip()
        wait_until(lambda: tmux("display", "-p", "-t", pane, "#{pane_title}") == "shown\n", "tmux")
        return tmux("capture-pane", "-p", "-t", pane).splitlines()

    yield show
    tmux("kill-server")


@pytest.mark.parametrize("text", SCREENS.values(), ids=SCREENS)
def test_it_shows_what_tmux_shows_however_the_text_is_split(in_tmux, text):
    assert shown(text, len(text)) == shown(text, 1) == in_tmux(text)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100))
def test_it_shows_what_tmux_shows_of_codes_in_any_order(in_tmux, seed):
    text = "".join(random.Random(seed).choices(PIECES, k=60))
    assert shown(text, 7) == in_tmux(text)


@given(st.lists(st.sampled_from([*PIECES, *SCREENS.values(), *"\x1b[;?9語\u0301\ud800@Pbhm"])), st.integers(1, 9))
@settings(max_examples=50, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
def test_nothing_is_drawn_outside_the_window(pieces, columns):
    emulator = Emulator(Window(columns + 1, 3))
    emulator.write(0, "".join(pieces))
    assert len(emulator.rows) == 3
    assert all(sum(span.cells for span in row.line().spans) <= columns + 1 for row in emulator.rows)


def test_line_drawing_characters():
    assert shown("\x1b(0lqk\x1b(Blqk", 1)[0] == "┌─┐lqk"


@pytest.mark.parametrize(
    ("arguments", "pen"),
    [
        ("1;31;104", Pen((1,), (31,), (104,))),
        ("38;5;1;48;2;1;2;3;4", Pen((4,), (38, 5, 1), (48, 2, 1, 2, 3))),
        ("38:2::1:2:3;58;5;1", Pen(colour=(38, 2, 1, 2, 3))),
        ("1;2;4;31;22;39;4:0", PLAIN),
        ("31;", PLAIN),
    ],
)
def test_colours_and_styles(arguments, pen):
    assert restyled(PLAIN, arguments) == pen


def recording(folder, *texts):
    header = {"version": 2, "width": WINDOW.columns, "height": WINDOW.lines, "source": "terminal"}
    file = folder / "main.cast"
    file.write_text("\n".join(map(json.dumps, [header, *([t, "o", text] for t, text in enumerate(texts))])))
    return file


def test_a_transcript_has_each_line_once_as_it_was_left(tmp_path):
    texts = ["1%", "\r99%\r\n", "x" * 30 + "\r\n", "\x1b[?1049h\x1b[Hpage 1", "\x1b[H\x1b[2Jpage 2", "\x1b[?1049lend"]
    lines = interleaved({"main": recording(tmp_path, *texts)}, labelled=False, coloured=False)
    assert list(lines) == [(1, "99%\n"), (2, "x" * 30 + "\n"), (3, "page 1\n"), (4, "page 2\n"), (5, "end\n")]


def test_the_page_says_when_it_holds_only_the_end(tmp_path, monkeypatch):
    file = recording(tmp_path, "one\r\n", "two\r\n")
    assert film.film(file)["caption"] == "its terminal"
    monkeypatch.setattr(film, "FILM_CHARACTERS", 6)
    cut = film.film(file)
    assert "only its end" in cut["caption"] and len(cut["frames"]) == 1
