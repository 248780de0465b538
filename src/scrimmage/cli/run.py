"""`scrimmage run`."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial

from msgspec.structs import replace

from scrimmage.cli import options as shared
from scrimmage.cli.output import console_for, finish, nothing_selected
from scrimmage.scenario.load import gates_for, load
from scrimmage.spec import dump
from scrimmage.suite.blind_gates import blind_gates
from scrimmage.suite.gates import apply_gates, with_gates
from scrimmage.suite.journal import latest_suite
from scrimmage.suite.runner import Settings, run_suite
from scrimmage.suite.store import Store
from scrimmage.suite.unused_defaults import unused_defaults
from scrimmage.text.terminal import printable


def arguments(parser: ArgumentParser) -> None:
    shared.add_selection(parser)
    shared.add_execution(parser)
    shared.add_output(parser)
    shared.add_strict(parser)
    parser.add_argument("--repeat", type=shared.positive, metavar="N", help="run each test N times; all must pass")
    parser.add_argument("--fail-fast", action="store_true", help="start nothing more once a test has failed")
    parser.add_argument("--resume", action="store_true", help="finish the suite in --out, or else the latest one")
    parser.add_argument("--tmux", action="store_true", help="show each agent's terminal in tmux")


def main(options: Namespace) -> int:
    found = load(options.paths)
    gates = gates_for(found)
    if not (tests := shared.selected(found, options)):
        return nothing_selected(len(found), options)
    blind = list(blind_gates(found))
    selection = [test.scenario.id for test in tests]
    strict = all(test.scenario.strict for test in tests)
    if options.shard:
        from scrimmage.suite.shards import shard_of, versions_of

        versions = versions_of(found, tests)
        tests = shard_of(tests, *options.shard)
    settings = Settings(
        seed=options.seed,
        keep=options.keep,
        tmux=options.tmux,
        time_scale=shared.time_scale(options),
        fail_fast=options.fail_fast,
        resume=options.resume,
        rerun=partial(shared.rerun_command, options=options),
    )
    executor, console = shared.executor_for(options), console_for(options)
    store = Store(options.out or (latest_suite() if options.resume else None))
    summary = run_suite(tests, executor, store, console, settings)
    summary = with_gates(summary, [*blind, *unused_defaults(found, summary, strict)])
    if gates:
        summary = replace(summary, quality_gates=dump(gates), strict=strict)
    if options.shard:
        summary = replace(summary, shard=options.shard, selection=selection, versions=versions)
    code = finish(apply_gates(summary), options, console)
    if summary.interrupted:
        print(printable(f"interrupted; to finish, add: --resume --out {store.path}"), file=sys.stderr)
    return code
