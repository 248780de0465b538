"""Which of a project's YAML files pytest may run as scenarios. To run another tool's file would do harm."""

from enum import Enum, auto
from functools import cache
from pathlib import Path

from scrimmage.scenario.config import CONFIG_NAMES
from scrimmage.scenario.recognition import Resemblance
from scrimmage.scenario.scanning import holds_no_suite, is_candidate, resemblance_of_file


class Owner(Enum):
    SCRIMMAGE = auto()
    UNKNOWN = auto()
    ANOTHER = auto()


class Ownership:
    """It reads each file once, so it serves one pytest session."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._resemblance_of = cache(resemblance_of_file)
        self._is_our_folder = cache(self._holds_a_file_of_ours)

    def owner(self, file: Path, named: bool = False, claimed: bool = False) -> Owner:
        """`named`: the file itself is on the command line. `claimed`: another plugin collects it."""
        if not is_candidate(file) or (not named and self._is_in_stored_run(file)):
            return Owner.ANOTHER
        match self._resemblance_of(file):
            case Resemblance.NONE:
                return Owner.ANOTHER
            case Resemblance.CERTAIN:
                return Owner.SCRIMMAGE
            case _ if claimed:
                return Owner.ANOTHER
            case _ if named:
                return Owner.SCRIMMAGE
            case Resemblance.PLAIN if self._is_our_folder(file.parent):
                return Owner.SCRIMMAGE
        return Owner.UNKNOWN

    def _is_in_stored_run(self, file: Path) -> bool:
        return any(holds_no_suite(folder) for folder in file.parents if self._root in folder.parents)

    def _holds_a_file_of_ours(self, folder: Path) -> bool:
        files = [file for file in folder.iterdir() if file.is_file()]
        if any(file.name in CONFIG_NAMES for file in files):
            return True
        return any(self._resemblance_of(file) is Resemblance.CERTAIN for file in files if is_candidate(file))
