"""`scrimmage show`."""

import sys
from argparse import ArgumentParser, Namespace

from scrimmage.cli import PASSED
from scrimmage.cli.output import print_json
from scrimmage.history import EventPattern, History, Result, RunFolder
from scrimmage.metrics.attribution import attributed
from scrimmage.report.showing import is_routine, render_run
from scrimmage.report.style import Style


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder")
    parser.add_argument("--at", type=int, metavar="SEQ", help="that event in full, and how the team stood after it")
    parser.add_argument("--agent", metavar="NAME", help="only this agent's events; * is a wildcard")
    parser.add_argument("--task", metavar="NAME", help="only this task's events")
    parser.add_argument("--type", default="*", help="only events of this type, such as 'task.*'")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def main(options: Namespace) -> int:
    folder = RunFolder.find(options.run)
    history = attributed(History.load(folder.path))
    if options.at is None:
        _show_run(history, Result.load(folder), options)
    else:
        _show_moment(history, options)
    return PASSED


def _show_run(history: History, result: Result | None, options: Namespace) -> None:
    events = EventPattern(options.type, options.agent, options.task).find(history)
    if options.json:
        print_json({"format": 1, "result": result, "events": events})
        return
    if options.type == "*":
        events = [event for event in events if not is_routine(event)]
    for line in render_run(history, events, result, Style.of(sys.stdout)):
        print(line)


def _show_moment(history: History, options: Namespace) -> None:
    from scrimmage.report.moment import moment_at, render_moment

    moment = moment_at(history, options.at)
    if options.json:
        print_json(moment)
    else:
        print("\n".join(render_moment(moment, history, Style.of(sys.stdout))))
