"""`scrimmage schema`."""

import json
from argparse import ArgumentParser, Namespace

from scrimmage.cli import PASSED
from scrimmage.metrics.schema import schema as metrics_schema
from scrimmage.scenario.schema import scenario_schema


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--metrics", action="store_true", help="print the schema of a run's metrics instead")


def main(options: Namespace) -> int:
    print(json.dumps(metrics_schema() if options.metrics else scenario_schema(), indent=2))
    return PASSED
