"""`scrimmage serve`."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from functools import partial

from scrimmage.cli import PASSED
from scrimmage.cli.options import MODES
from scrimmage.cli.output import print_json
from scrimmage.suite.serving import Address, serve
from scrimmage.suite.suite import Overrides
from scrimmage.text.terminal import printable


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", help='a scenario that gives the script, agents and tasks; without one, models say "OK"'
    )
    parser.add_argument("-k", dest="case", metavar="TEXT", help="the first case whose name contains this")
    parser.add_argument("--models", type=str.lower, choices=MODES, help="where replies come from")
    parser.add_argument("--out", metavar="DIR", help="where the history is stored (default: in .scrimmage)")
    parser.add_argument("--json", action="store_true", help="print the variables as one JSON object")


def main(options: Namespace) -> int:
    announce = partial(_announce, as_json=options.json)
    folder = serve(options.file, options.case, Overrides(options.models), options.out, announce)
    print(printable(f"stopped; to see what happened: scrimmage show {shlex.quote(folder)}"), file=sys.stderr)
    return PASSED


def _announce(address: Address, as_json: bool) -> None:
    if as_json:
        print_json(address)
    else:
        for name, value in address.env.items():
            print(f"export {name}={shlex.quote(value)}")
    sys.stdout.flush()
    print("serving the gateway and the board; Ctrl-C stops", file=sys.stderr)
