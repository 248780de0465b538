import pytest

from tests.support.board import Table


@pytest.fixture
def table(tmp_path_factory):
    made = []

    def make(*arguments, **keys):
        made.append(Table(tmp_path_factory.mktemp("board"), *arguments, **keys))
        return made[-1]

    yield make
    for table in made:
        table.log.close()
