"""What `init --from` tells of a draft."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from scrimmage.search.incident.drafting import Draft
from scrimmage.text.words import counted, listing


def account(draft: Draft, file: Path) -> Iterator[str]:
    by = f" by {listing(list(draft.scenario.agents))}" if draft.scenario.agents else ""
    yield f"wrote {file}, from {counted(draft.calls, 'recorded model call')}{by}"
    yield from (f"  - {gap}" for gap in draft.gaps)
    if result := draft.result:
        by_check = {failure.check: failure for failure in reversed(result.failures)}
        how = "made every recorded model call" if draft.is_faithful else "went another way"
        yield f"the program {how}, and the test {'passes' if result.status == 'PASS' else 'fails'}"
        yield from (f"  {failure.check}: {failure.message.splitlines()[0]}" for failure in by_check.values())
        yield f"to see the run: scrimmage show {shlex.quote(result.dir)}"
        yield f"next: scrimmage run {shlex.quote(str(file))}; explore and hunt search around it"
