"""Checks truth.yaml: each bug shows under its proof and not under the near misses, and each twin passes under all.

python bench/teams/prove.py [options of `scrimmage run`]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

HERE = Path(__file__).resolve().parent


def trials(team, truth, cases):
    for twin in ("bug", "sound"):
        name = f"{team} {twin}"
        case = cases[name]
        yield f"{name} plain", case
        for number, near_miss in enumerate(truth["harmless"], 1):
            yield f"{name} harmless {number}", case | near_miss
        proof = case | truth["proof"]
        if twin == "bug":
            proof["expected"] = {"violates": [truth["breaks"]]}
            if truth["breaks"] == "exit_code":
                proof["expected"]["exit_code"] = 0
        yield f"{name} proof", proof


def main():
    scenario = yaml.safe_load((HERE / "teams.yaml").read_text())
    cases = {}
    for team, truth in yaml.safe_load((HERE / "truth.yaml").read_text()).items():
        cases.update(trials(team, truth, scenario["cases"]))
    scenario.update(cases=cases, scenario_dir=str(HERE))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "proofs.yaml")
        file.write_text(yaml.safe_dump(scenario, sort_keys=False))
        return subprocess.call([sys.executable, "-m", "scrimmage", "run", file, *sys.argv[1:]], cwd=folder)


if __name__ == "__main__":
    sys.exit(main())
