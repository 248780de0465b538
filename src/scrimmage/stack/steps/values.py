"""Values that go into a step, and come out of its reply."""

import json
import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import asdict, replace

from scrimmage.checks.expected.output import judge_text
from scrimmage.history import Log, TextMatcher
from scrimmage.scenario.environment import expand
from scrimmage.scenario.steps import Step
from scrimmage.spec import Spec, dump
from scrimmage.stack.steps.failure import SHOWN_CHARACTERS, StepFailed
from scrimmage.text.terminal import plain
from scrimmage.wire.writing import json_text


def filled(step: Step, variables: Mapping[str, str]) -> Step:
    """The step with `${NAME}` filled in. A command gets its variables as it starts, and an inner step as it runs."""

    def fill(value: Any) -> Any:
        if isinstance(value, list):
            return [fill(item) for item in value]
        if isinstance(value, Step):
            return value
        if not isinstance(value, Spec):
            return expand(value, variables)
        fields = {name: fill(item) for name, item in asdict(value).items()}
        if isinstance(value, TextMatcher) and value.regex:  # A value stays text inside a regex.
            fields["regex"] = expand(value.regex, {name: re.escape(text) for name, text in variables.items()})
        return replace(value, **fields)

    later = ("run", "env")
    return replace(step, **{name: fill(item) for name, item in asdict(step).items() if item and name not in later})


def kept_from(step: Step, reply: str, log: Log) -> dict[str, str]:
    """Checks the reply, and returns the variables that it gives."""
    actual = log.secrets.cut(reply, SHOWN_CHARACTERS)
    kept = {}
    if step.wait and step.wait.output:
        kept = step.wait.output.groups(reply, log.secrets)
    if step.reply:
        verdict = judge_text("the reply", reply, step.reply, whole=True)
        if verdict.outcome != "pass":
            message = f"{verdict.message}; it was: {actual or 'empty'}"
            raise StepFailed(message, expected=dump(step.reply), actual=actual)
        if verdict.message and not log.secrets.are_in(reply):  # A near miss may be a part of a secret.
            log.unmet(verdict.message)
        kept |= step.reply.groups(plain(reply), log.secrets) | step.reply.groups(reply, log.secrets)
    if isinstance(step.as_, str):
        return kept | {step.as_: reply.rstrip("\r\n")}
    for name, path in (step.as_ or {}).items():
        from scrimmage.text import json_path

        if why := TextMatcher(json_path=path).mismatch(reply):
            raise StepFailed(f"{name} cannot be kept, since the reply {why}; it was: {actual}")
        document = json.loads(reply)
        if isinstance(document, str):  # jsonpath takes any text for JSON that is yet to be parsed.
            document = reply
        kept[name] = json_text(json_path.findall(path, document)[0])
    return kept
