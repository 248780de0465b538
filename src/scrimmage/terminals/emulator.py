"""Works out what a terminal shows. It knows the codes that programs send to an xterm to draw, and ignores others."""

from collections.abc import Callable

from scrimmage.sandbox.pseudo_terminal import Window
from scrimmage.terminals.codes import SECOND_SCREEN, TEXT, Code, CodeReader
from scrimmage.terminals.pens import PLAIN, Pen, restyled
from scrimmage.terminals.rows import SECOND_HALF, Line, Row, cells_for

_TAB = 8
_INSERT = 4
_WRAP = 7
_LINE_DRAWING = str.maketrans("`afgjklmnqtuvwxyz{|}~0+,-.", "◆▒°±┘┐┌└┼─├┤┴┬│≤≥π≠£·█→←↑↓")


class Emulator:
    """Whoever writes to it empties `scrolled` and `told`."""

    def __init__(self, window: Window) -> None:
        self._width, self._height = window
        self._reader = CodeReader()
        self._now = 0.0
        self.rows = self._blank_rows(self._height)
        self.scrolled: list[Line] = []
        """What has left the top of the screen, and can be scrolled back to."""
        self.told: list[Line] = []
        """Each line as it was when it scrolled away, or its screen was cleared or left."""
        self._first_screen: list[Row] | None = None
        self._reset_modes()

    @property
    def is_full_screen(self) -> bool:
        return self._first_screen is not None

    @property
    def cursor(self) -> tuple[int, int]:
        """Its column and its row, from 0."""
        return self._x, self._y

    def write(self, seconds: float, chunk: str) -> None:
        self._now = seconds
        for code in self._reader.read(chunk):
            if code.name == TEXT:
                self._print(code.arguments)
            elif code.name in _MOVES:
                _MOVES[code.name](self, code.numbers[0] or 1)
            elif code.name in _ACTIONS:
                _ACTIONS[code.name](self, code)

    def used_lines(self) -> list[Line]:
        lines = [row.line() for row in self.rows]
        while lines and not lines[-1].spans:
            lines.pop()
        return lines

    def tell_screen(self) -> None:
        self._tell(self.rows[: len(self.used_lines())])

    def _tell(self, rows: list[Row]) -> None:
        for row in rows:
            if not row.is_told:
                self.told.append(row.line())
                row.is_told = True

    def _reset_modes(self) -> None:
        self._x = 0
        """It is past the last column while a line waits to wrap."""
        self._y = 0
        self._top = 0
        self._bottom = self._height - 1
        self._pen = PLAIN
        self._saved = 0, 0, PLAIN
        self._wraps = True
        self._inserts = False
        self._draws_lines = False
        self._last = " "

    def _reset(self) -> None:
        self._switch_screen(False)
        self._reset_modes()
        self._erase_screen(2)

    # Text

    def _print(self, text: str) -> None:
        if self._draws_lines:
            text = text.translate(_LINE_DRAWING)
        self._last = text[-1]
        if text.isascii():
            done = 0
            while done < len(text):
                self._make_room(1)
                fitting = text[done : done + self._width - self._x]
                self._put(list(fitting))
                done += len(fitting)
            return
        for character in text:
            if cells := cells_for(character):
                self._make_room(cells)
                self._put([character, SECOND_HALF][:cells])
            else:
                self.rows[self._y].add_mark(self._x - 1, character, self._now)

    def _make_room(self, cells: int) -> None:
        if self._x + cells <= self._width:
            return
        if self._wraps:
            self.rows[self._y].goes_on = True
            self._next_line()
        else:
            self._x = max(self._width - cells, 0)

    def _put(self, cells: list[str]) -> None:
        if self._inserts:
            self._insert_cells(len(cells))
        self._replace(self._x, self._x + len(cells), cells, self._pen)
        self._x += len(cells)

    def _replace(self, start: int, stop: int, cells: list[str], pen: Pen) -> None:
        self.rows[self._y].replace(start, stop, cells, pen, self._now)

    def _repeat(self, times: int) -> None:
        self._print(self._last * min(times, self._width))

    # The cursor

    def _move_to(self, x: int, y: int) -> None:
        self._x = min(max(x, 0), self._width - 1)
        self._y = min(max(y, 0), self._height - 1)

    def _move_down(self, rows: int, x: int) -> None:
        """Or up. It does not leave the part of the screen that scrolls."""
        y = self._y + rows
        if self._y >= self._top:
            y = max(y, self._top)
        if self._y <= self._bottom:
            y = min(y, self._bottom)
        self._move_to(x, y)

    def _place(self, code: Code) -> None:
        row, column, *_ = [*code.numbers, 0]
        self._move_to(column - 1, row - 1)

    def _save(self) -> None:
        self._saved = self._x, self._y, self._pen

    def _restore(self) -> None:
        self._x, self._y, self._pen = self._saved

    def _line_feed(self) -> None:
        if self._y == self._bottom:
            self._scroll_up(1)
        elif self._y < self._height - 1:
            self._y += 1

    def _next_line(self) -> None:
        self._x = 0
        self._line_feed()

    def _line_feed_back(self) -> None:
        if self._y == self._top:
            self._insert_rows(self._top, 1)
        elif self._y:
            self._y -= 1

    # Scrolling and erasing

    def _scroll_up(self, count: int) -> None:
        leaving = self.rows[self._top : self._bottom + 1][:count]
        self._tell(leaving)
        if self._top == 0 and not self.is_full_screen:
            self.scrolled += [row.line() for row in leaving]
        self._delete_rows(self._top, count)

    def _delete_rows(self, y: int, count: int) -> None:
        if self._top <= y <= self._bottom:
            kept = self.rows[y + count : self._bottom + 1]
            self.rows[y : self._bottom + 1] = kept + self._blank_rows(self._bottom + 1 - y - len(kept))

    def _insert_rows(self, y: int, count: int) -> None:
        if self._top <= y <= self._bottom:
            count = min(count, self._bottom + 1 - y)
            self.rows[y : self._bottom + 1] = self._blank_rows(count) + self.rows[y : self._bottom + 1 - count]

    def _blank_rows(self, count: int) -> list[Row]:
        return [Row() for _ in range(count)]

    def _insert_cells(self, count: int) -> None:
        self._replace(self._x, self._x, [" "] * count, PLAIN)
        self._replace(self._width, self._width + count, [], PLAIN)

    def _erase(self, y: int, start: int, stop: int) -> None:
        """It leaves the pen's background."""
        stop = min(stop, self._width)
        row = self.rows[y]
        row.replace(start, stop, [" "] * (stop - start), Pen(background=self._pen.background), self._now)
        if start < stop == self._width:
            row.goes_on = False

    def _erase_line(self, part: int) -> None:
        """0 is from the cursor, 1 is up to it, and 2 is all."""
        start = self._x if part == 0 else 0
        stop = self._x + 1 if part == 1 else self._width
        self._erase(self._y, start, stop)

    def _erase_screen(self, part: int) -> None:
        if part > 2:  # What has scrolled away is kept.
            return
        if part == 2 or (part, self._x, self._y) == (0, 0, 0):
            self.tell_screen()
        self._erase_line(part)
        above = range(self._y) if part != 0 else ()
        below = range(self._y + 1, self._height) if part != 1 else ()
        for y in [*above, *below]:
            self._erase(y, 0, self._width)

    # Modes

    def _set_scrolling_part(self, code: Code) -> None:
        first, last, *_ = [*code.numbers, 0]
        top = max(first, 1) - 1
        bottom = min(last or self._height, self._height) - 1
        if top < bottom:
            self._top = top
            self._bottom = bottom
            self._move_to(0, 0)

    def _set_modes(self, code: Code) -> None:
        on = code.name.endswith("h")
        is_private = "?" in code.name
        for mode in code.numbers:
            if is_private and mode in SECOND_SCREEN:
                self._switch_screen(on)
            elif is_private and mode == _WRAP:
                self._wraps = on
            elif not is_private and mode == _INSERT:
                self._inserts = on

    def _switch_screen(self, to_second: bool) -> None:
        if to_second == self.is_full_screen:
            return
        self.tell_screen()
        if self._first_screen is None:
            self._first_screen = self.rows
            self._first_cursor = self._x, self._y, self._pen
            self.rows = self._blank_rows(self._height)
        else:
            self.rows = self._first_screen
            self._x, self._y, self._pen = self._first_cursor
            self._first_screen = None

    def _restyle(self, code: Code) -> None:
        self._pen = restyled(self._pen, code.arguments)

    def _choose_characters(self, code: Code) -> None:
        self._draws_lines = code.name.endswith("0")


_MOVES: dict[str, Callable[[Emulator, int], None]] = {
    "\x1b[A": lambda it, count: it._move_down(-count, it._x),
    "\x1b[B": lambda it, count: it._move_down(count, it._x),
    "\x1b[C": lambda it, count: it._move_to(it._x + count, it._y),
    "\x1b[D": lambda it, count: it._move_to(it._x - count, it._y),
    "\x1b[E": lambda it, count: it._move_down(count, 0),
    "\x1b[F": lambda it, count: it._move_down(-count, 0),
    "\x1b[G": lambda it, column: it._move_to(column - 1, it._y),
    "\x1b[d": lambda it, row: it._move_to(it._x, row - 1),
    "\x1b[Z": lambda it, count: it._move_to(((it._x - 1) // _TAB + 1 - count) * _TAB, it._y),
    "\x1b[S": Emulator._scroll_up,
    "\x1b[T": lambda it, count: it._insert_rows(it._top, count),
    "\x1b[L": lambda it, count: it._insert_rows(it._y, count),
    "\x1b[M": lambda it, count: it._delete_rows(it._y, count),
    "\x1b[@": Emulator._insert_cells,
    "\x1b[P": lambda it, count: it._replace(it._x, it._x + count, [], PLAIN),
    "\x1b[X": lambda it, count: it._erase(it._y, it._x, it._x + count),
    "\x1b[b": Emulator._repeat,
}
"""Each takes one number, which is at least 1."""

_ACTIONS: dict[str, Callable[[Emulator, Code], None]] = {
    "\r": lambda it, _: it._move_to(0, it._y),
    "\b": lambda it, _: it._move_to(it._x - 1, it._y),
    "\t": lambda it, _: it._move_to((it._x // _TAB + 1) * _TAB, it._y),
    **dict.fromkeys(["\n", "\v", "\f", "\x1bD"], lambda it, _: it._line_feed()),
    "\x1bE": lambda it, _: it._next_line(),
    "\x1bM": lambda it, _: it._line_feed_back(),
    "\x1bc": lambda it, _: it._reset(),
    **dict.fromkeys(["\x1b7", "\x1b[s"], lambda it, _: it._save()),
    **dict.fromkeys(["\x1b8", "\x1b[u"], lambda it, _: it._restore()),
    **dict.fromkeys(["\x1b[H", "\x1b[f"], Emulator._place),
    "\x1b[J": lambda it, code: it._erase_screen(code.numbers[0]),
    "\x1b[K": lambda it, code: it._erase_line(code.numbers[0]),
    "\x1b[m": Emulator._restyle,
    "\x1b[r": Emulator._set_scrolling_part,
    **dict.fromkeys(["\x1b[h", "\x1b[l", "\x1b[?h", "\x1b[?l"], Emulator._set_modes),
    **dict.fromkeys(["\x1b(0", "\x1b(B"], Emulator._choose_characters),
}

DRAWING_CODES = frozenset({TEXT, *_MOVES, *_ACTIONS})
