"""Which tests are run."""

from collections.abc import Sequence

from msgspec import Struct

from scrimmage.scenario.load import Test
from scrimmage.scenario.model import Scenario


class Selection(Struct, frozen=True):
    """A test must fit every field that is given, and any one value of each. Letter case is ignored."""

    keywords: list[str] = []
    ids: list[str] = []
    tags: list[str] = []
    categories: list[str] = []
    priorities: list[str] = []

    def fits(self, scenario: Scenario) -> bool:
        text = f"{scenario.name}\n{scenario.id}".casefold()
        return (
            (not self.keywords or any(keyword.casefold() in text for keyword in self.keywords))
            and _shares(self.ids, [scenario.id])
            and _shares(self.tags, scenario.tags)
            and _shares(self.categories, [scenario.category or ""])
            and _shares(self.priorities, [scenario.priority])
        )


def select(tests: Sequence[Test], selection: Selection) -> list[Test]:
    """The tests that fit and all that they depend on, in the order given."""
    needs = {test.scenario.id: test.scenario.dependencies for test in tests}
    pending = [test.scenario.id for test in tests if selection.fits(test.scenario)]
    chosen = set(pending)
    while pending:
        new = set(needs.get(pending.pop(), ())) - chosen
        chosen |= new
        pending += new
    return [test for test in tests if test.scenario.id in chosen]


def _shares(wanted: list[str], values: list[str]) -> bool:
    return not wanted or bool({text.casefold() for text in wanted} & {text.casefold() for text in values})
