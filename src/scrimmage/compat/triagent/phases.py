"""A case's `setup` and `teardown`, as steps."""

import re
import shlex
from typing import Any

from scrimmage.compat.triagent.draft import Draft
from scrimmage.compat.triagent.shapes import Case, ServiceAction
from scrimmage.spec import Map, Node, to_node

_RECKLESS = "pkill or killall can end processes outside the run: set isolation: sandbox in scrimmage.yaml"


def setup_steps(case: Case, written: Node | None, draft: Draft) -> list[Any]:
    parts = {
        "services": _starts(case.setup.services, draft) + _changes(case.setup.services, "setup", draft),
        "commands": _commands(case.setup.commands, case.timeout.setup, draft),
    }
    _leave_stopped(case.setup.services, draft)
    return _in_written_order(parts, written)


def teardown_steps(case: Case, written: Node | None, draft: Draft) -> list[Any]:
    teardown = case.teardown
    if not teardown.always:
        draft.keys["teardown_on_failure"] = False
    if not teardown.restore_state:
        draft.warn("restore_state: false keeps only files outside the run: each run has a fresh workspace and HOME")
    if any(service.action != "stop" for service in teardown.services):
        draft.warn("what teardown.services starts is stopped again, since every service ends with its run")
    parts = {
        "commands": _commands(teardown.commands, case.timeout.teardown, draft),
        "services": _changes(teardown.services, "teardown", draft),
    }
    # With IFS empty, the path is globbed and never split.
    removals = [{"run": ["sh", "-c", "IFS=; rm -rf -- $1", "sh", path]} for path in teardown.cleanup_files]
    return _in_written_order(parts, written) + removals


def warn_if_reckless(command: str, draft: Draft) -> None:
    if re.search(r"\b(pkill|killall)\b", command) and draft.keys.get("isolation") != "sandbox":
        draft.warn(_RECKLESS)


def _in_written_order(parts: dict[str, list[Any]], written: Node | None) -> list[Any]:
    """Commands below `services` use them, and commands above prepare for them."""
    keys = written if isinstance(written, Map) else ()
    return [step for key in keys for step in parts.get(key, [])]


def _commands(commands: list[str], timeout: float, draft: Draft) -> list[Any]:
    for command in commands:
        warn_if_reckless(command, draft)
    return [{"run": f"exec bash -c {shlex.quote(text)}", "name": text, "timeout": timeout} for text in commands]


def _starts(actions: list[ServiceAction], draft: Draft) -> list[Any]:
    """The listed services, in the list's order. One that is declared ahead of them may be needed, and starts too."""
    declared = draft.map("services")
    listed = list(dict.fromkeys(action.name for action in actions if action.name in declared))
    steps = []
    for name in declared:
        if not listed:
            break
        is_listed = any(action.name == name for action in actions)
        steps.append({"start": listed.pop(0) if is_listed else name})
    return steps


def _changes(actions: list[ServiceAction], phase: str, draft: Draft) -> list[Any]:
    """Every declared service is up when these begin."""
    declared = draft.map("services")
    steps: list[Any] = []
    for action in actions:
        name = action.name
        if name not in declared:
            complaint = f"no command {action.action}s {name}: add it to services in scrimmage.yaml"
            if phase == "setup" and action.action != "stop":
                draft.obstacles.append(complaint)
            else:
                draft.warn(complaint)
            continue
        if action.wait_for and not (isinstance(declared[name], Map) and "ready" in declared[name]):
            draft.warn(f"wait_for is not honoured: give {name} a ready condition")
        if action.action != "start" or phase == "teardown" or {"stop": name} in steps:
            steps.append({action.action: name})
    return steps


def _leave_stopped(actions: list[ServiceAction], draft: Draft) -> None:
    declared = draft.map("services")
    last_actions = {action.name: action.action for action in actions}
    for name, action in last_actions.items():
        if action == "stop" and name in declared:
            service = declared[name]
            keys = service if isinstance(service, Map) else {"run": service}
            declared[name] = to_node({**keys, "autostart": False}, service.mark)
