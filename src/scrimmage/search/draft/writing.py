"""The draft as YAML, with comments that say what to do next."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

from scrimmage.history.handoffs import tool_target
from scrimmage.search.draft.agents import Seen, distinguishing
from scrimmage.search.draft.calls import example_call
from scrimmage.spec import to_yaml
from scrimmage.text.terminal import printable

_RULES_BY_EVIDENCE = {
    "one_owner_per_task": {"task.started"},
    "tasks_completed": {"task.completed"},
    "reviewer_is_not_author": {"task.submitted", "review.approved"},
    "reviewed_before_done": {"task.completed", "review.approved"},
}


def draft_text(start: dict[str, Any], agents: list[Seen], sources: list[tuple[dict[str, Any], list[str]]]) -> str:
    """`start` holds the keys that say how the program is run."""
    sections = [_yaml(start), "".join(_agents(agents)), "".join(_script(agents)), _events(sources), _rules(sources)]
    return "\n".join(filter(None, sections))


def _agents(agents: list[Seen]) -> Iterator[str]:
    if agents:
        yield "agents:\n"
    for agent in agents:
        prompt = textwrap.shorten(agent.prompts[0], 200) or "no system prompt"
        yield _comment(f"{', '.join(agent.models)}: {prompt}", 2)
        yield _yaml({agent.name: {"match": agent.match} if agent.match else {}}, 2)


def _script(agents: list[Seen]) -> Iterator[str]:
    agents = [agent for agent in agents if agent.replies]
    if agents:
        yield _comment("These answers are placeholders. Write what a real model would say.") + "script:\n"
    for agent in agents:
        for tool in agent.tools.values():
            if tool_target(tool.name, None) is None:
                yield _comment(f"can be told: {json.dumps(example_call(tool))}", 2)
            if tool.hosted:
                yield _comment("(the provider runs that tool, so the next step goes into the same reply)", 2)
        yield _yaml({agent.name: _answers(agent.replies)}, 2)


def _answers(replies: dict[str, list[Any]]) -> Any:
    steps = [step for conversation in replies.values() for step in conversation]
    if all(isinstance(step, str) and step == steps[0] for step in steps):
        return steps[0]
    *earlier, (_, last) = replies.items()
    rules = [
        {"when": distinguishing([text], [other for other in replies if other != text]), "steps": answers}
        for text, answers in earlier
        if answers != last and text.strip()
    ]
    return [*rules, {"steps": last}]


def _events(sources: list[tuple[dict[str, Any], list[str]]]) -> str:
    if not sources:
        advice = "No file of JSON lines was written. To check tasks and reviews, map what the team prints or calls:"
        examples = ["events:", "  - stdout: {'^DONE$': done.claimed}", "  - {tool: submit, event: task.submitted}"]
        return _comment(advice) + "".join(f"# {line}\n" for line in examples)
    text = _comment("What each name means is a guess: check it.") + "events:\n"
    for source, kept in sources:
        if kept:
            text += _comment(f"also seen, under their own names: {', '.join(kept[:20])}", 2)
        text += _yaml([source], 2)
    return text


def _rules(sources: list[tuple[dict[str, Any], list[str]]]) -> str:
    seen = {name for _, kept in sources for name in kept}
    for source, _ in sources:
        for types in source.get("rename", {}).values():
            seen |= {types} if isinstance(types, str) else set(types)
    rules = ["no_loops", *(rule for rule, evidence in _RULES_BY_EVIDENCE.items() if evidence <= seen)]
    return "rules:\n" + "".join(f"  - {rule}\n" for rule in rules)


def _yaml(data: Any, indent: int = 0) -> str:
    return textwrap.indent(to_yaml(data), " " * indent)


def _comment(text: str, indent: int = 0) -> str:
    line = printable(" ".join(text.split()))
    return "".join(f"{' ' * indent}# {part}\n" for part in textwrap.wrap(line, 110))
