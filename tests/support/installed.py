"""Other people's packages for the opt-in tests, installed once under .tools."""

import shutil
import subprocess
import sys

from tests.support import ROOT, need


def python_with(name, *requirements):
    """The bin folder of a virtual environment that has these requirements."""
    folder = ROOT / ".tools" / "venvs" / name
    marker, wanted = folder / ".installed", "\n".join(requirements)
    if not marker.exists() or marker.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        python = folder / "bin" / "python"
        uv = ["uv", "pip", "install", "--compile-bytecode", "--python", python]
        subprocess.run([*(uv if shutil.which("uv") else [python, "-m", "pip", "install"]), *requirements], check=True)
        marker.write_text(wanted)
    return folder / "bin"


def node_modules_for(package_json):
    folder = ROOT / ".tools" / "node" / package_json.parent.name
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(package_json, folder)
    subprocess.run([need("npm"), "install", "--no-audit", "--no-fund", "--no-package-lock"], cwd=folder, check=True)
    return folder / "node_modules"
