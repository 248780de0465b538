"""Reproduces the table in docs/performance.md. Run it on an idle machine."""

import argparse
import subprocess
import sys
from pathlib import Path

PARTS = ["commands", "gateway", "exploring", "judging", "roster"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(PARTS)} (default: all)")
for part in parser.parse_args().parts or PARTS:
    if part not in PARTS:
        parser.error(f"no part is called {part}")
    print(f"\n## {part}\n", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{part}.py")], check=True)
