"""`scrimmage show`."""

import sys
from argparse import ArgumentParser, Namespace

from scrimmage.cli import PASSED
from scrimmage.errors import UsageError
from scrimmage.history import Event, EventPattern, History, Result, RunFolder
from scrimmage.metrics.attribution import attributed
from scrimmage.report.style import STATUS_COLOURS, Style, elapsed, one_line
from scrimmage.report.timeline import timeline
from scrimmage.text.words import counted


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder")
    parser.add_argument("--at", type=int, metavar="SEQ", help="that event in full, and how the team stood after it")
    parser.add_argument("--agent", metavar="NAME", help="only this agent's events; * is a wildcard")
    parser.add_argument("--task", metavar="NAME", help="only this task's events")
    parser.add_argument("--type", default="*", help="only events of this type, such as 'task.*'")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def main(options: Namespace) -> int:
    folder = RunFolder.find(options.run)
    history, style = attributed(History.load(folder.path)), Style.of(sys.stdout)
    if options.at is not None:
        return _show_moment(history, options, style)
    events = EventPattern(options.type, options.agent, options.task).find(history)
    result = Result.load(folder)
    if options.json:
        from scrimmage.cli.output import print_json

        print_json({"format": 1, "result": result, "events": events})
        return PASSED
    if options.type == "*":
        events = [event for event in events if not _is_routine(event)]
    failures = result.failures if result else []
    for line in timeline(events, style, frozenset(seq for failure in failures for seq in failure.events)):
        print(line)
    name, size = one_line(history.info.get("name", "")), counted(len(history), "event")
    if result is None:
        state = "not judged" if history.latest("run.finished") else "still going, or cut off"
        print(f"\n{name}  {style(f'{size}, {state}', 'dim')}")
        return PASSED
    status = style(result.status, STATUS_COLOURS[result.status], "bold")
    print(f"\n{status} {name}  {style(f'{size}, {elapsed(result.duration_ms)}', 'dim')}")
    for failure in failures:
        cited = style(f" ({', '.join(f'#{seq}' for seq in failure.events[:20])})", "dim") if failure.events else ""
        print(f"  {style(failure.check, 'red', 'bold')}: {style(failure.message)}".replace("\n", "\n      ") + cited)
    for warning in result.warnings:
        print(f"  {style('warning:', 'yellow')} {one_line(warning)}")
    return PASSED


def _is_routine(event: Event) -> bool:
    """Whether it only notes that a held reply left in the order it came."""
    return event.type == "observed.turn" and (event.data.get("waiting") or [None])[0] in (None, event.data.get("site"))


def _show_moment(history: History, options: Namespace, style: Style) -> int:
    from scrimmage.cli.output import print_json
    from scrimmage.report.moment import moment_at, render_moment

    if (event := history.at(options.at)) is None:
        raise UsageError(f"this run has no event {options.at}; its events go from 1 to {len(history)}")
    moment = moment_at(history, event)
    if options.json:
        print_json(moment)
    else:
        print("\n".join(render_moment(moment, history, style)))
    return PASSED
