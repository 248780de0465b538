"""`scrimmage clean`."""

import signal
from argparse import ArgumentParser, Namespace

from scrimmage.cli import BROKEN, PASSED
from scrimmage.sandbox.descendants import command_of, send
from scrimmage.sandbox.leftovers import abandoned_folders, processes_of
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.text.terminal import printable


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="say what would be removed")


def main(options: Namespace) -> int:
    folders, code = abandoned_folders(), PASSED
    for folder in folders:
        processes = processes_of(folder)
        for process in processes:
            command = command_of(process)[:200]
            print(printable(f"{'would end' if options.dry_run else 'ending'} {process.pid}: {command}"))
        if options.dry_run:
            print(f"would remove {folder}")
            continue
        send(processes, signal.SIGKILL)
        if remove_folder(folder):
            print(f"removed {folder}")
        else:
            print(f"could not remove {folder}")
            code = BROKEN
    if not folders:
        print("nothing was left behind")
    return code
