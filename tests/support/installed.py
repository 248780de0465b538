"""Other people's packages for the opt-in tests, installed once under .tools."""

import shutil
import subprocess
import sys

from tests.support import PATH, ROOT, need


def python_with(name, *requirements, exclude_newer=None):
    """The bin folder of a virtual environment that has these requirements, as they stood on the day given."""
    folder = ROOT / ".tools" / "venvs" / name
    python = folder / "bin" / "python"
    arguments = list(requirements)
    if exclude_newer:
        need("uv")  # pip cannot go back in time.
        arguments += ["--exclude-newer", exclude_newer]
    marker, wanted = folder / ".installed", "\n".join(arguments)
    if not marker.exists() or marker.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        uv = shutil.which("uv", path=PATH)
        with_uv = [uv, "pip", "install", "--compile-bytecode", "--python", python]
        subprocess.run([*(with_uv if uv else [python, "-m", "pip", "install"]), *arguments], check=True)
        marker.write_text(wanted)
    return folder / "bin"


def node_modules_for(package_json):
    folder = ROOT / ".tools" / "node" / package_json.parent.name
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(package_json, folder)
    subprocess.run([need("npm"), "install", "--no-audit", "--no-fund", "--no-package-lock"], cwd=folder, check=True)
    return folder / "node_modules"
