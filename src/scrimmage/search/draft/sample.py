"""Small teams to start from: a help desk with a bug to hunt, and a calculator team with a scenario."""

import shlex
import shutil
import sys
from pathlib import Path

SAMPLE = Path(__file__).parent / "sample_team"


def write_sample(file: Path) -> None:
    """The scenario, with its program beside it."""
    _write(file, (SAMPLE / "team.yaml").read_text())


def write_demo(folder: Path) -> Path:
    """Returns the scenario. The sample expects its planted bugs; here they show as the failures that they are."""
    lines = (SAMPLE / "team.yaml").read_text().splitlines(keepends=True)
    text = "".join(line for line in lines if "violates" not in line)
    file = folder / "team.yaml"
    _write(file, text.replace("python3", shlex.quote(sys.executable)))
    return file


def write_desk(folder: Path) -> Path:
    folder.mkdir()
    return Path(shutil.copyfile(SAMPLE / "desk.py", folder / "desk.py"))


def program_of(file: Path) -> Path:
    return file.with_name("team.py")


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    program_of(file).write_bytes((SAMPLE / "team.py").read_bytes())
    file.write_text(text, encoding="utf-8")
