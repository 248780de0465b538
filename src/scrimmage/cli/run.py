"""`scrimmage run`."""

import os
import time
from argparse import ArgumentParser, Namespace

from scrimmage.cli import FAILED, PASSED
from scrimmage.history.log import encode
from scrimmage.run.job import Job
from scrimmage.scenario.load import load
from scrimmage.suite.pool import Pool


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="scenario files, or folders of them")
    parser.add_argument("--out", metavar="DIR", help="where runs are stored")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--keep", action="store_true", help="keep each workspace")
    parser.add_argument("-j", type=int, default=1, dest="jobs", metavar="N", help="runs at once")
    parser.add_argument("-k", default="", dest="keyword", metavar="TEXT", help="only tests whose name contains this")


def main(options: Namespace) -> int:
    out = options.out or f".scrimmage/{time.time_ns()}"
    tests = []
    with Pool(options.jobs) as pool:
        for test in load(options.paths):
            if options.keyword in test.scenario.name:
                pool.submit(Job(test.scenario, os.path.join(out, test.scenario.id), keep=options.keep, out=out))
        while done := pool.collect():
            result = done[1]
            fields = ("test_id", "name", "status", "duration_ms", "mode", "warnings", "checks", "failures")
            runs = [{"dir": result.dir, "status": result.status, "seed": result.seed}]
            tests.append({field: getattr(result, field) for field in fields} | {"runs": runs})
    passed = all(test["status"] == "PASS" for test in tests)
    print(encode({"format": 1, "passed": passed, "tests": tests}).decode())
    return PASSED if passed else FAILED
