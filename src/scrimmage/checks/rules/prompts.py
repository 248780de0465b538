"""That what the team sends to its models is what a reviewer last saw."""

import os

from scrimmage.checks.registry import rule
from scrimmage.history import History, Verdict
from scrimmage.spec import Context, Invalid, Problems, Regex, Spec


class PromptsUnchanged(Spec, frozen=True):
    """Every prompt, tool and message is as in a committed file, which `scrimmage run --update` writes."""

    shorthand = "file"

    file: str | None = None
    """Its path from the scenario's folder. By default it is the test's name and `.prompts.txt`."""
    ignore: list[Regex] = []
    """Further text that differs from run to run."""

    def problems(self, context: Context) -> Problems:
        if self.file is None:
            return
        if self.file.lower() in ("true", "false", "yes", "no"):
            yield Invalid("this rule is not turned on or off", "write just prompts_unchanged, or name a file", ["file"])
        elif os.path.isabs(self.file) or not os.path.basename(self.file) or "\0" in self.file:
            yield Invalid("this is no file beside the scenario", "write a path such as prompts/team.txt", ["file"])


@rule
def prompts_unchanged(history: History, settings: PromptsUnchanged) -> Verdict:
    """Every prompt, tool and message is as in a committed file, which `scrimmage run --update` writes."""
    from scrimmage.checks.prompt_changes import judge_prompts  # Every run imports every rule, and few ask for this one.

    return judge_prompts(history, settings.ignore)
