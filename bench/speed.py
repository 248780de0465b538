"""Reproduces the table in docs/project/performance.md, or compares two installations. Run it on an idle machine."""

import argparse
import subprocess
import sys
from pathlib import Path

from comparison import WORKLOADS, compare
from timing import scrimmage_beside


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(WORKLOADS)} (default: all)")
    parser.add_argument(
        "--against", type=Path, metavar="PYTHON", help="in place of the peers: the Scrimmage in this Python's venv"
    )
    parser.add_argument("--quick", action="store_true", help="with --against: tiny sizes, only to see that it works")
    options = parser.parse_args()
    parts = options.parts or list(WORKLOADS)
    for part in parts:
        if part not in WORKLOADS:
            parser.error(f"no part is called {part}")
    if options.against:
        other = scrimmage_beside(options.against)
        if not Path(other).is_file():
            parser.error(f"{other} does not exist")
        compare(parts, other, options.quick)
        return
    if options.quick:
        parser.error("--quick needs --against")
    for part in parts:
        print(f"\n## {part}\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{part}.py")], check=True)


if __name__ == "__main__":
    main()
