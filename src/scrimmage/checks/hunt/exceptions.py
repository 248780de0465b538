"""Reads the unhandled exception that ended a Python or Node program from what it printed."""

import re
from typing import NamedTuple

from scrimmage.history.tracebacks import GROUP, Traceback, tracebacks_in
from scrimmage.text.terminal import one_line, plain

_MARGIN = re.compile(r"^ *[|+│] ?| *│$")
_FRAME = re.compile(r' *File "(?P<file>.*)", line (?P<line>\d+), in (?P<function>.+)')
_RICH_FRAME = re.compile(r"(?P<file>\S+\.py):(?P<line>\d+) in (?P<function>\S+)$")
_RAISED = re.compile(r"(?P<type>[A-Za-z_][\w.<>]*)(?:: ?(?P<message>.*)|$)")
_OUTERMOST = ("<module>", "_run_module_as_main")
_NODE_RAISED = re.compile(r"(?m)^(?P<type>\w*(?:Error|Exception)\w*)(?: \[\w+\])?(?:: (?P<message>.*))?$")
_NODE_FRAME = re.compile(r"(?m)^ +at (?:async )?(?:(?P<function>.+?) \()?(?P<file>[^()\n]+?):(?P<line>\d+):\d+\)?")
_NODE_SOURCE = re.compile(r"(?m)^(.*)\n *\^+$")
_LIBRARY = re.compile(r"-packages/|/lib/python|<frozen |node_modules/|^node:")
_PACKAGE = re.compile(r".*(?:-packages|node_modules)/")
_WIDTH = 200


class Frame(NamedTuple):
    file: str
    line: str
    function: str
    source: str = ""

    @property
    def in_library(self) -> bool:
        return _LIBRARY.search(self.file) is not None

    def __str__(self) -> str:
        file = re.sub(r".*(?:-packages|node_modules|/lib/python[\d.]*)/" if self.in_library else ".*/", "", self.file)
        return f"{file}:{self.line} in {self.function}" + (f": {one_line(self.source, _WIDTH)}" if self.source else "")


class Raised(NamedTuple):
    type: str
    """Without its module."""
    message: str
    frames: list[Frame]
    """The innermost last. There is at least one."""

    def __str__(self) -> str:
        return one_line(f"{self.type}: {self.message}".removesuffix(": "), _WIDTH)

    @property
    def is_in_package(self) -> bool:
        """Whether a package raised it, or the standard library for a package."""
        callers = [frame for frame in self.frames if _PACKAGE.match(frame.file) or not frame.in_library]
        return bool(callers) and callers[-1].in_library

    @property
    def shown(self) -> list[str]:
        """The last frame of the team's own, the last of a package, and the innermost."""
        own = [frame for frame in self.frames if not frame.in_library]
        packaged = [frame for frame in self.frames if _PACKAGE.match(frame.file)]
        telling = {*own[-1:], *packaged[-1:], self.frames[-1]}
        return [f"at {frame}" for frame in dict.fromkeys(self.frames) if frame in telling]


def unhandled(stderr: str) -> list[Raised]:
    """The exception that ended the program comes last, after those that led to it. Empty if there was none."""
    if re.search(r"(?m)^Node\.js v\d", stderr):
        return _of_node(plain(stderr))
    for traceback in reversed(list(tracebacks_in(stderr))):
        chain = _chain(traceback)
        # One that was caught and logged begins at the frame that caught it. Rich leaves the outer frames out.
        if any(one.frames[0].function in _OUTERMOST for one in chain) or _is_richs_last(traceback):
            return [one for one in chain if not GROUP.search(one.message)] or chain
    return []


def _is_richs_last(traceback: Traceback) -> bool:
    return traceback.ends_text and traceback.lines[0].startswith("╭")


def _chain(traceback: Traceback) -> list[Raised]:
    chain: list[Raised] = []
    frames: list[Frame] = []
    for line in traceback.lines:
        text = _MARGIN.sub("", line)
        if found := _FRAME.match(text) or _RICH_FRAME.match(text):
            frames.append(Frame(**found.groupdict()))
        elif frames and text.startswith(("    ", "❱")):
            if not frames[-1].source and (text.startswith("❱") or "│" not in line):
                frames[-1] = frames[-1]._replace(source=re.sub(r"^❱ *\d+[ │]*", "", text).strip())
        elif frames and "│" not in line and (found := _RAISED.match(text)):
            chain.append(Raised(found["type"].rpartition(".")[2], found["message"] or "", frames))
            frames = []
    return chain


def _of_node(stderr: str) -> list[Raised]:
    """Node shows the line that threw, and then the error."""
    sources = list(_NODE_SOURCE.finditer(stderr))
    raised = _NODE_RAISED.search(stderr, sources[-1].end() if sources else 0)
    if raised is None:
        return []
    stack = stderr[raised.end() :].partition(" {\n")[0]
    frames = [
        Frame(found["file"], found["line"], found["function"] or "<anonymous>") for found in _NODE_FRAME.finditer(stack)
    ]
    if not frames:
        return []
    if sources:
        frames[0] = frames[0]._replace(source=sources[-1][1].strip())
    return [Raised(raised["type"], raised["message"] or "", frames[::-1])]
