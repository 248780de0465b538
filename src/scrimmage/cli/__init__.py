"""The `scrimmage` command.

Each command is named in `overview`, and is a module here with `arguments(parser)` and `main(options) -> exit code`.
Only the one that was asked for is imported, which keeps start-up short.
"""

import argparse
import atexit
import gc
import os
import signal
import sys
from importlib import import_module

from scrimmage.cli.overview import COMMANDS, show_overview
from scrimmage.errors import InternalError, UsageError

PASSED = 0
FAILED = 1
BAD_USAGE = 2
BROKEN = 3
NOTHING_SELECTED = 4
INTERRUPTED = 130


def program() -> None:
    """The installed program. `run` ends without taking every module apart, which is a twentieth of a short one.

    The other commands may have a user's rules or tools in this process, whose files must be closed.
    """
    code = None

    @atexit.register  # The first to be registered is the last to run.
    def leave() -> None:
        if code is not None and sys.argv[1:2] == ["run"]:
            for stream in filter(None, (sys.stderr, sys.stdout)):
                stream.flush()
            os._exit(code)

    code = main()
    sys.exit(code)


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    gc.set_threshold(50_000)  # The default has the collector walk every module many times over while they load.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, signal.default_int_handler)
    try:
        code = _dispatch(argv)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return _complain("interrupted", INTERRUPTED)
    except UsageError as error:
        return _complain(str(error), BAD_USAGE)
    except InternalError as error:
        return _complain(str(error), BROKEN)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        return _complain(f"{error.filename or 'scrimmage'}: {error.strerror or error}", BROKEN)
    except Exception:
        from traceback import format_exc

        return _complain(f"{format_exc()}This is a bug in Scrimmage.", BROKEN)
    finally:
        gc.freeze()  # Spares the interpreter a last collection on its way out.


def _dispatch(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    if not argv or argv[0] not in COMMANDS:
        show_overview(argv)
        return BAD_USAGE
    name, *rest = argv
    module = "import_" if name == "import" else name
    command = import_module(f"{__name__}.{module}")
    parser = argparse.ArgumentParser(
        f"scrimmage {name}",
        description=COMMANDS[name],
        allow_abbrev=False,
        # Each argument is checked with a formatter, which imports shutil and three compressors unless given a width.
        formatter_class=lambda prog: argparse.HelpFormatter(prog, width=80),
    )
    command.arguments(parser)
    parser.formatter_class = argparse.HelpFormatter
    if getattr(command, "TAKES_A_COMMAND", False):  # argparse would take its words for paths.
        end = rest.index("--") if "--" in rest else len(rest)
        parser.set_defaults(command=rest[end + 1 :])
        rest = rest[:end]
    options, unread = parser.parse_known_args(rest)
    if unread:  # Perhaps paths after a flag.
        if name == "proposals":  # The parser that takes such paths cannot take subcommands.
            options = parser.parse_args(rest)
        else:
            options = parser.parse_intermixed_args(rest)
    code: int = command.main(options)
    return code


def _complain(message: str, code: int) -> int:
    from scrimmage.text.terminal import printable

    print(printable(message), file=sys.stderr)
    return code
