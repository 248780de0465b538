"""`scrimmage run`."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial

from scrimmage.cli import options as shared
from scrimmage.cli.output import console_for, finish, nothing_selected
from scrimmage.suite.harness import Harness, Settings
from scrimmage.suite.journal import latest_suite
from scrimmage.suite.runner import run_suite
from scrimmage.suite.store import Store
from scrimmage.suite.suite import Overrides
from scrimmage.text.terminal import printable


def arguments(parser: ArgumentParser) -> None:
    shared.add_selection(parser)
    shared.add_execution(parser)
    shared.add_output(parser)
    shared.add_strict(parser)
    parser.add_argument("--repeat", type=shared.positive, metavar="N", help="run each test N times; all must pass")
    parser.add_argument("--update", action="store_true", help="rewrite the files that prompts_unchanged compares with")
    parser.add_argument("--fail-fast", action="store_true", help="start nothing more once a test has failed")
    parser.add_argument("--resume", action="store_true", help="finish the suite in --out, or else the latest one")
    parser.add_argument("--record-outside", action="store_true", help="record real hosts and MCP servers, not models")
    parser.add_argument("--tmux", action="store_true", help="show the terminals and the agents' events live in tmux")


def main(options: Namespace) -> int:
    suite = shared.suite_for(options, Overrides(options.models, options.repeat, options.strict, options.warm))
    if not suite.selected:
        return nothing_selected(len(suite.found), options)
    harness = _harness(options)
    summary = run_suite(suite, harness)
    code = finish(summary, options, harness.console)
    if summary.interrupted:
        print(printable(f"interrupted; to finish, add: --resume --out {summary.dir}"), file=sys.stderr)
    return code


def _harness(options: Namespace) -> Harness:
    settings = Settings(
        seed=options.seed,
        keep=options.keep,
        update=options.update,
        tmux=options.tmux,
        record_outside=options.record_outside,
        time_scale=shared.time_scale(options),
        fail_fast=options.fail_fast,
        resume=options.resume,
        rerun=partial(shared.rerun_command, options=options),
    )
    out = options.out
    if options.resume and not out:
        out = latest_suite()
    return Harness(shared.executor_for(options), Store(out), console_for(options), settings)
