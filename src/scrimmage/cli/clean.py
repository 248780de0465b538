"""`scrimmage clean`."""

import signal
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrimmage.cli import BROKEN, PASSED
from scrimmage.sandbox.descendants import command_of, send
from scrimmage.sandbox.leftovers import abandoned_folders, processes_of
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.text.terminal import printable


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="say what would be removed")


def main(options: Namespace) -> int:
    folders = abandoned_folders()
    if not folders:
        print("nothing was left behind")
    cleaned = [_clean(folder, options.dry_run) for folder in folders]
    return PASSED if all(cleaned) else BROKEN


def _clean(folder: Path, dry_run: bool) -> bool:
    processes = processes_of(folder)
    verb = "would end" if dry_run else "ending"
    for process in processes:
        print(printable(f"{verb} {process.pid}: {command_of(process)[:200]}"))
    if dry_run:
        print(f"would remove {folder}")
        return True
    send(processes, signal.SIGKILL)
    if not remove_folder(folder):
        print(f"could not remove {folder}")
        return False
    print(f"removed {folder}")
    return True
