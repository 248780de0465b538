"""`scrimmage check` on a stored history of a sound team, with metrics and every rule that applies to it."""

import argparse
import json
import tempfile

from timing import SCRIMMAGE, medians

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(f"| Events | {len(RULES)} rules and the metrics | Memory |\n|---|---|---|")
    for events in options.events:
        with tempfile.TemporaryDirectory() as folder:
            write(folder, events)
            [timing] = medians({"check": ([SCRIMMAGE, "check", "."], folder)}, options.rounds).values()
        print(f"| {events:,} | {timing.seconds:.2f} s | {timing.megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
