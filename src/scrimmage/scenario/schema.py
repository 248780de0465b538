"""The JSON Schema of scenario files, for editors."""

from typing import Any

from scrimmage.scenario.model import Scenario
from scrimmage.spec.schema import json_schema


def scenario_schema() -> dict[str, Any]:
    schema = json_schema(Scenario)
    schema["properties"]["cases"] = {
        "description": "Each case is one test: this file with the case's keys merged in.",
        "type": "object",
        "additionalProperties": {"anyOf": [{"$ref": "#"}, {"type": "null"}]},
    }
    return schema
