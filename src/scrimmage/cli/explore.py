"""`scrimmage explore`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrimmage.cli import options as shared
from scrimmage.cli.output import console_for, finish, nothing_selected
from scrimmage.exchange.faults.fault import Fault
from scrimmage.search.explore.runner import Explorer, refuse_recording
from scrimmage.search.scope import Scope
from scrimmage.suite.harness import Harness, Settings
from scrimmage.suite.store import DEFAULT_ROOT, Store
from scrimmage.suite.suite import Overrides

_USUAL_FAULTS = ("http", "cut_stream", "lost_reply", "tool_error")
_SWEPT = [kind for kind, fault in Fault.variants().items() if fault.sweepable]


def arguments(parser: ArgumentParser) -> None:
    shared.add_selection(parser)
    shared.add_execution(parser)
    shared.add_output(parser)
    shared.add_strict(parser)
    parser.epilog = "A run that sleeps does not count against -j, unless you say -j 1."
    default = Scope()
    add = parser.add_argument_group("search").add_argument
    add("--runs", type=shared.positive, default=default.runs, metavar="N", help="at most, a test (default %(default)s)")
    add("--faults", action="store_true", help="also add an error, a cut or a lost reply to a run, at each call")
    add(
        "--fault-kind",
        action="append",
        default=[],
        dest="kinds",
        type=str.lower,
        choices=_SWEPT,
        metavar="KIND",
        help=f"also sweep this fault; may be repeated ({', '.join(_SWEPT)})",
    )
    add(
        "--deep-faults", action="store_true", help="also sweep the faults that retries do not get over, such as outages"
    )
    add(
        "--max-faults",
        type=shared.positive,
        default=default.max_faults,
        metavar="N",
        help="in one run; further ones hit the retries and fallbacks (default %(default)s)",
    )
    add("--may-fail-loudly", action="store_true", help="accept a team that gives up under a fault and exits non-zero")
    add("--keep-going", action="store_true", help="go on after a failure, and report each distinct one")
    add(
        "--max-hold",
        type=shared.duration,
        default=default.max_hold,
        metavar="TIME",
        help="the longest that a reply is held (default %(default)gs)",
    )
    add("--shrink", type=_budget, default=default.shrink, metavar="N", help="runs for shrinking (default %(default)s)")
    add("--save", metavar="DIR", help="where regression scenarios are written (default: with the runs)")


def main(options: Namespace) -> int:
    scope = _scope(options)
    overrides = Overrides(
        options.models,
        strict=options.strict,
        warm=options.warm,
        may_fail_loudly=options.may_fail_loudly,
        searching=True,
    )
    suite = shared.suite_for(options, overrides)
    if not suite.selected:
        return nothing_selected(len(suite.found), options)
    refuse_recording(suite)
    if options.save:
        shared.check_folder(options.save)
    settings = Settings(seed=options.seed, keep=options.keep, time_scale=shared.time_scale(options))
    harness = Harness(shared.executor_for(options), Store(options.out), console_for(options), settings)
    earlier = [Path(options.out)] if options.out else list(Path(DEFAULT_ROOT).iterdir())
    summary = Explorer(harness, scope, options.save, earlier).search(suite)
    return finish(summary, options, harness.console)


def _scope(options: Namespace) -> Scope:
    chooses_faults = options.kinds or options.deep_faults
    usual = _USUAL_FAULTS if options.faults or (options.max_faults > 1 and not chooses_faults) else ()
    return Scope(
        runs=options.runs,
        seed=options.seed,
        max_hold=options.max_hold,
        kinds=list(dict.fromkeys([*usual, *options.kinds])),
        shard=options.shard or (1, 1),
        shrink=options.shrink,
        deep=options.deep_faults,
        max_faults=options.max_faults,
        keep_going=options.keep_going,
        overlap=options.jobs != 1 and not options.on,
    )


def _budget(text: str) -> int:
    return 0 if text == "0" else shared.positive(text)
