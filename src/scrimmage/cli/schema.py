"""`scrimmage schema`."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from scrimmage.cli import PASSED
from scrimmage.metrics.schema import schema as metrics_schema
from scrimmage.scenario.model import Scenario
from scrimmage.spec.schema import json_schema


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--metrics", action="store_true", help="print the schema of a run's metrics instead")


def main(options: Namespace) -> int:
    print(json.dumps(metrics_schema() if options.metrics else _scenario_schema(), indent=2))
    return PASSED


def _scenario_schema() -> dict[str, Any]:
    schema = json_schema(Scenario)
    schema["properties"]["cases"] = {
        "description": "Each case is one test: this file with the case's keys merged in.",
        "type": "object",
        "additionalProperties": {"anyOf": [{"$ref": "#"}, {"type": "null"}]},
    }
    return schema
