"""`scrimmage check` on a stored history of a sound team, with metrics and every rule that applies to it."""

import argparse
import json
import re
import shutil
import tempfile
from pathlib import Path

import roster
from timing import SCRIMMAGE, medians, once

from scrimmage.history import FORMAT, Log, RunFolder

RULES = [
    *["dependencies_respected", "one_owner_per_task", "tasks_completed", "valid_transitions", "max_rework"],
    *["reviewer_is_not_author", "reviewed_before_done", "two_key", "no_false_done", "no_loops", "backs_off"],
    *["messages_delivered", {"max_tasks_per_agent": 5}, {"budget": {"tokens": 10**12}}, {"context_within": 1000}],
    {"models_only": ["gpt-4o", "claude-*"]},
    {"never": {"event": "task.started", "after": "task.completed", "by": "task"}},
    {"eventually": {"event": "task.completed", "after": "task.started", "by": "task"}},
    {"at_most_once": {"event": "task.completed", "by": "task"}},
]
# A scripted roster has one model and no `verify`, and its prompts are longer.
ROSTER_RULES = [rule for rule in RULES[:14] if rule not in ("two_key", "no_false_done")]
ROSTER_RULES += [{"context_within": 10**6}, {"models_only": ["scripted"]}, *RULES[16:]]
ROSTER_TASKS = 60


def write(folder, events):
    log = Log(RunFolder(folder))
    scenario = {"name": "long", "id": "long", "steps": ["true"], "events": [{"file": "log"}], "rules": RULES}
    log.folder.scenario.write_text(json.dumps(scenario))
    log.add("run.started", {"format": FORMAT})

    def ask(agent, model, call):
        request = log.add("model.requested", {"call": call, "model": model, "conversation": call}, agent=agent).seq
        usage = {"input_tokens": 100, "output_tokens": 10}
        log.add("model.replied", {"request": request, "model": model, "usage": usage, "latency_ms": 1}, agent=agent)
        return request

    number = 0
    while log.seq < events:
        number += 1
        task, builder = f"t{number}", f"builder-{number % 8}"
        log.add("task.created", {"needs": [f"t{number - 1}"] if number > 1 else []}, task=task)
        log.add("message.sent", {"id": number, "to": builder, "text": "build"}, agent="planner")
        log.add("message.read", {"id": number}, agent=builder)
        log.add("task.started", agent=builder, task=task)
        call = {"tool": "write_file", "id": number, "args": {"path": task}, "request": ask(builder, "gpt-4o", number)}
        log.add("tool.called", call, agent=builder)
        log.add("tool.returned", {"tool": "write_file", "id": number, "result": "ok"}, agent=builder)
        log.add("task.submitted", agent=builder, task=task)
        ask("reviewer", "claude-sonnet-4-6", number)
        log.add("review.approved", agent="reviewer", task=task)
        log.add("task.completed", agent=builder, task=task)
    log.add("run.finished", {"reason": "completed"})
    log.close()


def write_roster(folder, events):
    """What a real run of built-in agents wrote, with its longer texts and further fields, again and again."""
    Path(folder, "roster.yaml").write_text(json.dumps(roster.scenario(9, ROSTER_TASKS) | {"rules": ROSTER_RULES}))
    once([SCRIMMAGE, "run", "roster.yaml", "--out", "out"], folder)
    shutil.copytree(Path(folder, "out/roster"), folder, dirs_exist_ok=True)
    shutil.rmtree(Path(folder, "out"))
    history = RunFolder(folder).history
    first, *lines, last = history.read_text().splitlines()
    seconds = json.loads(last)["t"]
    laps = max(1, round(events / len(lines)))
    with history.open("w") as file:
        print(first, file=file)
        for lap in range(laps):
            file.writelines(in_lap(line, lap, len(lines), seconds) for line in lines)
        file.write(in_lap(last, laps - 1, len(lines), seconds))


def in_lap(line, lap, events, seconds):
    """The event as it would be after so many laps, with tasks, calls and messages of its own."""
    line = re.sub(r"\bt(\d+)\b", lambda task: f"t{int(task[1]) + lap * ROSTER_TASKS}", line)
    event = json.loads(line.replace('"call_', f'"call_{lap}_'))
    event["seq"] += lap * events
    event["t"] = round(event["t"] + lap * seconds, 6)
    data = event["data"]
    for field, value in data.items():
        if field in ("request", "call", "id", "message") and isinstance(value, int):
            data[field] += lap * events
        elif field in ("messages", "reply") and isinstance(value, str) and lap:
            data[field] = f"{lap:04x}{value[4:]}"
    return json.dumps(event, separators=(",", ":")) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--roster", action="store_true", help="repeat a real run's history in place of a made-up one")
    options = parser.parse_args()
    writer, rules = (write_roster, ROSTER_RULES) if options.roster else (write, RULES)
    print(f"| Events | {len(rules)} rules and the metrics | Processor time | Memory |\n|---|---|---|---|")
    for events in options.events:
        with tempfile.TemporaryDirectory() as folder:
            writer(folder, events)
            [timing] = medians({"check": ([SCRIMMAGE, "check", "."], folder)}, options.rounds).values()
        seconds, cpu_seconds, megabytes = timing
        print(f"| {events:,} | {seconds:.2f} s | {cpu_seconds:.2f} s | {megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
