"""What an explored run costs beside a plain one, on a sound team of three processes."""

import argparse
import json
import tempfile
from pathlib import Path

from timing import SCRIMMAGE, medians

AGENT = """
import json, os, sys, urllib.request

for turn in range(int(sys.argv[2])):
    body = {"model": "m", "messages": [{"role": "user", "content": f"turn {turn}"}]}
    url = f"{os.environ['SCRIMMAGE_URL']}/a/{sys.argv[1]}/v1/chat/completions"
    urllib.request.urlopen(url, json.dumps(body).encode()).read()
"""


def write(folder, turns):
    team = f'for name in a b c; do python "$SCENARIO_DIR/agent.py" $name {turns} & done; wait'
    Path(folder, "agent.py").write_text(AGENT)
    Path(folder, "team.yaml").write_text(json.dumps({"run": team, "script": {"*": "ok"}, "expected": {}}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Replies in a run | Plain run | Explored run | Ratio | Memory |\n|---|---|---|---|---|")
    for turns in (4, 40):
        with tempfile.TemporaryDirectory() as folder:
            write(folder, turns)
            ways = {"run": "--repeat", "explore": "--runs"}
            commands = {
                way: ([SCRIMMAGE, way, "team.yaml", "-j", "1", flag, str(options.runs)], folder)
                for way, flag in ways.items()
            }
            plain, explored = medians(commands, options.rounds).values()
        each = [f"{timing.seconds / options.runs * 1000:.0f} ms" for timing in (plain, explored)]
        ratio = explored.seconds / plain.seconds
        print(f"| {3 * turns} | {' | '.join(each)} | {ratio:.2f}× | {explored.megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
