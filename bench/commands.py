"""Start-up, and cases that check `echo hello` in a fresh folder, beside pytest, promptfoo and Inspect."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import ROOT, SCRIMMAGE, medians

PEERS = ROOT / ".tools" / "peers"
PYTHON_PEERS = {"pytest": "pytest==9.2.0", "inspect": "inspect-ai==0.3.298"}
PROMPTFOO = "promptfoo@0.121.20"

PYTEST = """
import subprocess, pytest

@pytest.mark.parametrize("case", range({cases}))
def test_echo(case, tmp_path):
    assert "hello" in subprocess.run("echo hello", shell=True, cwd=tmp_path, capture_output=True, text=True).stdout
"""
INSPECT = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

@solver
def echo():
    async def solve(state, generate):
        state.output.completion = (await sandbox().exec(["sh", "-c", "echo hello"])).stdout
        return state
    return solve

@task
def cases():
    samples = [Sample("x", target="hello") for _ in range({cases})]
    return Task(samples, solver=echo(), scorer=includes(), sandbox="local")
"""


def install():
    """Each peer alone in an environment, so that none pays for another's plugins."""
    for name, requirement in PYTHON_PEERS.items():
        if not (PEERS / name / "bin" / name).exists():
            subprocess.run([sys.executable, "-m", "venv", PEERS / name], check=True)
            subprocess.run([PEERS / name / "bin/pip", "install", "--quiet", requirement], check=True)
    if not (PEERS / "node_modules/.bin/promptfoo").exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", PEERS, PROMPTFOO], check=True)


def commands(folder, cases):
    """Each tool's command for this many cases, two at a time where it can. With none, its --help."""
    scenario = {"run": "echo hello", "expected": {"stdout": "hello"}, "cases": {f"c{n}": {} for n in range(cases)}}
    evaluation = {
        "prompts": ["{{n}}"],
        "providers": ["exec: sh echo.sh"],
        "tests": [{"vars": {"n": n}, "assert": [{"type": "contains", "value": "hello"}]} for n in range(cases)],
    }
    (folder / "cases.yaml").write_text(json.dumps(scenario))
    (folder / "test_cases.py").write_text(PYTEST.format(cases=cases))
    (folder / "cases.py").write_text(INSPECT.format(cases=cases))
    (folder / "promptfoo.yaml").write_text(json.dumps(evaluation))
    (folder / "echo.sh").write_text('d=$(mktemp -d); cd "$d"; echo hello; cd /; rmdir "$d"')
    programs = {
        "Scrimmage": (SCRIMMAGE, "run cases.yaml -j 2"),
        "pytest": (PEERS / "pytest/bin/pytest", "-q test_cases.py"),
        "promptfoo": (PEERS / "node_modules/.bin/promptfoo", "eval -c promptfoo.yaml -j 2 --no-cache --no-table"),
        "Inspect": (PEERS / "inspect/bin/inspect", "eval cases.py --model mockllm/m --max-samples 2 --display none"),
    }
    return {
        name: ([program, *(words.split() if cases else ["--help"])], folder)
        for name, (program, words) in programs.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cases", type=int, nargs="+", default=[0, 1, 200, 2000], help="0 stands for --help")
    parser.add_argument("--tools", nargs="+", default=["Scrimmage", "pytest", "promptfoo", "Inspect"])
    options = parser.parse_args()
    install()
    print(f"| Work | {' | '.join(options.tools)} |\n{'|---' * (len(options.tools) + 1)}|")
    for cases in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            chosen = {name: run for name, run in commands(Path(folder), cases).items() if name in options.tools}
            figures = medians(chosen, options.rounds if cases <= 200 else min(options.rounds, 1))
        cells = [f"{timing.seconds:.3g} s, {timing.megabytes:.0f} MB" for timing in figures.values()]
        print(f"| {f'{cases:,} cases' if cases else '`--help`'} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
