"""`scrimmage schema`."""

import json
from argparse import ArgumentParser, Namespace

from scrimmage.cli import PASSED
from scrimmage.scenario.model import Scenario
from scrimmage.spec.schema import json_schema


def arguments(parser: ArgumentParser) -> None:
    pass


def main(options: Namespace) -> int:
    schema = json_schema(Scenario)
    schema["properties"]["cases"] = {
        "description": "Each case is one test: this file with the case's keys merged in.",
        "type": "object",
        "additionalProperties": {"anyOf": [{"$ref": "#"}, {"type": "null"}]},
    }
    print(json.dumps(schema, indent=2))
    return PASSED
