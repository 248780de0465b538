"""Has the team's Python and Node load a file first, which leads to Scrimmage what variables alone would miss.

The preloads go by what lies beside them: `ca.pem`, `proxy`, `improvised` and `shims/`.
"""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

_PRELOADS = Path(__file__).with_name("preloads")


def install(folder: Path) -> None:
    shutil.copytree(_PRELOADS, folder, ignore=shutil.ignore_patterns("__pycache__"))


def variables(folder: Path, env: Mapping[str, str]) -> dict[str, str]:
    script = json.dumps(str(folder / "preload.cjs"), ensure_ascii=False)
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(folder), env.get("PYTHONPATH")])),
        "NODE_OPTIONS": f"--require {script} {env.get('NODE_OPTIONS', '')}".strip(),
    }
