"""A YAML file as far as it can be read. Its mistakes count only if it turns out to be a scenario."""

from pathlib import Path

from msgspec import Struct

from scrimmage.spec import Node, Problem, SpecError, is_null, parse_file


class Parsed(Struct, frozen=True):
    file: Path
    documents: list[Node]
    mistakes: list[Problem]


def parse(file: Path) -> Parsed:
    mistakes: list[Problem] = []
    try:
        documents = parse_file(file, mistakes)
    except SpecError as error:
        return Parsed(file, [], error.problems)
    return Parsed(file, [document for document in documents if not is_null(document)], mistakes)
