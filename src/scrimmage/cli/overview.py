"""The list of commands, as `scrimmage --help` shows it."""

import argparse
import sys

from scrimmage import __version__
from scrimmage.errors import UsageError

_FIRST = {
    "hunt": ("find the bugs in a team, with no script, no rule and no key", "-- python app.py"),
    "init": ("write a test of your team, or of a trace of it", "-- python app.py"),
    "run": ("run tests", "team.yaml"),
    "report": ("open stored runs in a browser, or sum them up", "--open"),
}
"""What most people need, each with arguments to copy."""

_GROUPS = {
    "Setting up": {
        "demo": "watch hunt find a bug in a small program",
        "doctor": "say what is installed",
        "clean": "remove what a crash left behind",
    },
    "Writing tests": {
        "validate": "check scenario files, and run nothing",
        "list": "list the tests in scenario files",
        "schema": "print the JSON Schema of scenario files",
        "explore": "run a test in other orders and under faults, until it fails",
    },
    "Stored runs": {
        "show": "print a stored run as a timeline",
        "replay": "run a stored run again, in the same order",
        "check": "judge a stored run again",
        "play": "play a run's terminal recordings",
        "import": "turn a trace file into a run",
        "export": "write a run in another format",
        "proposals": "turn agents' change flags into proposals, and review them",
    },
    "By hand": {
        "serve": "run the gateway and the board",
        "agent": "talk to the built-in agent, or to a coding agent",
    },
}

COMMANDS = {name: summary for name, (summary, _) in _FIRST.items()}
COMMANDS |= {name: summary for group in _GROUPS.values() for name, summary in group.items()}


def show_overview(argv: list[str]) -> None:
    """For arguments that name no command. With --help or --version, it ends the program."""
    if argv and not argv[0].startswith("-"):
        from scrimmage.spec import nearest

        raise UsageError(f'no command is called "{argv[0]}"; {nearest(argv[0], COMMANDS)}')
    parser = argparse.ArgumentParser(
        "scrimmage",
        usage="scrimmage COMMAND [--help] ...",
        description=_description(),
        epilog="exit codes: 0 passed, 1 failed, 2 bad usage or scenario, 3 Scrimmage failed,\n"
        "4 nothing selected, 130 interrupted",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"scrimmage {__version__}")
    parser.parse_args(argv)
    parser.print_help(sys.stderr)


def _description() -> str:
    lines = ["End-to-end tests for teams of AI agents.", "", "Start here:"]
    for name, (summary, arguments) in _FIRST.items():
        lines.append(f"  {name:<11}{summary}")
        lines.append(f"  {'':<11}  scrimmage {name} {arguments}")
    for title, group in _GROUPS.items():
        lines += ["", f"{title}:"]
        lines += [f"  {name:<11}{summary}" for name, summary in group.items()]
    return "\n".join(lines)
