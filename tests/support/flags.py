"""Flags to raise, and runs to raise them in."""

import json
from itertools import count

import jsonschema

from scrimmage.history import FORMAT, History, Log, RunFolder
from scrimmage.proposals.raising import Flagger
from tests.support import ROOT

_runs = count()


def action(name="parallel_task", description="Run several tasks side by side", policies=None, **changes):
    details = {"action_type_name": name, "description": description, "reason": "Five searches were asked for at once"}
    return _call("new_action_type", details | ({"suggested_policies": policies} if policies else {}), changes)


def tool(name="pdf_analyzer", **changes):
    details = {"tool_name": name, "tool_purpose": "Get text and tables out of a PDF", "use_case": "A PDF was attached"}
    details |= {"suggested_inputs": ["path", "kind"], "suggested_outputs": ["text", "tables", "metadata"]}
    return _call("new_tool", details, {"severity": "warning"} | changes)


def enhancement(name="search", **changes):
    details = {"tool_name": name, "enhancement": "Filter by date", "reason": "Old results crowd out new ones"}
    return _call("tool_enhancement", details, changes)


def gap(name="image_generation", **changes):
    details = {"capability_name": name, "description": "Make an image from a description", "use_case": "A logo"}
    return _call("capability_gap", details, changes)


def _call(flag_type, details, changes):
    context = {key: changes.pop(key) for key in ("turn_id", "user_id") if key in changes}
    base = {"flag_type": flag_type, "details": details, "severity": "info", "rationale": "Nothing here does it"}
    return base | {"context": context} | changes


class Run:
    """A stored run under `folder`, written as a live one is."""

    def __init__(self, folder, *calls):
        number = next(_runs)
        self.path = folder / f"run-{number}"
        self.path.mkdir(parents=True)
        self.log = Log(RunFolder(self.path))
        self.log.add("run.started", {"format": FORMAT, "test_id": "flags", "name": "flags", "seed": number})
        self.flagger = Flagger(self.log)
        self.raised = [self.flag(call) for call in calls]

    def flag(self, call, agent="frontal_cortex"):
        try:
            return self.flagger.call(agent, call)
        finally:
            self.log.close()

    def stored(self, type="flag.raised"):
        return [event.data for event in History.load(self.path).of(type)]


def validate(value, schema):
    jsonschema.validate(value, json.loads((ROOT / "docs" / "schemas" / f"{schema}.json").read_text()))
