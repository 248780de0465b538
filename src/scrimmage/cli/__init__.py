"""The `scrimmage` command.

Each command is a module here with `arguments(parser)` and `main(options) -> exit code`. Only the one that was asked
for is imported, which keeps start-up short.
"""

import argparse
import atexit
import gc
import os
import signal
import sys
from importlib import import_module

from scrimmage import __version__
from scrimmage.errors import InternalError, UsageError

PASSED = 0
FAILED = 1
BAD_USAGE = 2
BROKEN = 3
NOTHING_SELECTED = 4
INTERRUPTED = 130

COMMANDS = {
    "demo": "watch a sound team pass and a buggy one get caught",
    "hunt": "find the bugs in a team, with no script, no rule and no key",
    "init": "start a scenario, or draft one from a run of your program",
    "validate": "check scenario files, and run nothing",
    "list": "list the tests in scenario files",
    "run": "run tests",
    "explore": "search orderings and faults for a failure, and shrink it",
    "replay": "run a stored run again, in the same order",
    "check": "judge a stored run again",
    "show": "print a stored run as a timeline",
    "play": "play a run's terminal recordings",
    "report": "statistics and pages for stored runs",
    "import": "turn a trace file into a run",
    "export": "write a run in another format",
    "proposals": "turn agents' change flags into proposals, and review them",
    "serve": "run the gateway and the board for use by hand",
    "agent": "talk to the built-in agent, or to a coding agent",
    "doctor": "say what is installed",
    "clean": "remove what a crash left behind",
    "schema": "print the JSON Schema of scenario files",
}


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
        return _overview(argv)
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


def _overview(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "scrimmage",
        usage="scrimmage COMMAND [--help] ...",
        description="End-to-end tests for teams of AI agents.\n\ncommands:\n"
        + "\n".join(f"  {name:<11}{summary}" for name, summary in COMMANDS.items()),
        epilog="exit codes: 0 passed, 1 failed, 2 bad usage or scenario, 3 Scrimmage failed, 4 nothing selected,\n"
        "130 interrupted",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"scrimmage {__version__}")
    if argv and not argv[0].startswith("-"):
        from scrimmage.spec import nearest

        raise UsageError(f'no command is called "{argv[0]}"; {nearest(argv[0], COMMANDS)}')
    parser.parse_args(argv)
    parser.print_help(sys.stderr)
    return BAD_USAGE


def _complain(message: str, code: int) -> int:
    from scrimmage.text.terminal import printable

    print(printable(message), file=sys.stderr)
    return code
