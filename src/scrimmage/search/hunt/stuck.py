"""Tells why no run got the team to its end, and what to add so that one does."""

import os
import shlex
from pathlib import Path

from msgspec.structs import replace

from scrimmage.exchange.wording import telling_phrase
from scrimmage.history import Failure, History
from scrimmage.history.payloads.watched import ObservedListening
from scrimmage.history.views import ModelCall, model_calls
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import ScriptRule, When
from scrimmage.search.endings import ending_in_words, ending_of, exchange_in_words, last_words
from scrimmage.search.retold.matches import agents_for
from scrimmage.search.retold.turns import turns_of
from scrimmage.search.trial import Trial
from scrimmage.spec import dump, to_yaml

CHECK = "gets_through"
BLOCKED = Failure(CHECK, "no run got the team to its end, since even the tamest meets a bug; fix that, and hunt again")
_TO_FILL_IN = "WRITE WHAT A GOOD MODEL WOULD ANSWER"


def stuck(first_run: Trial, given: Scenario, file: Path) -> Failure:
    """Writes a scenario to `file` that has the missing entry, for the user to fill in."""
    calls = model_calls(first_run.history)
    if listening := ObservedListening.latest(first_run.history):
        fix = "`scrimmage init -- COMMAND` drafts a scenario that calls it. Hunt that scenario."
        return Failure(CHECK, f"the team is a server at port {listening.ports[0]}, and nobody calls it\n{fix}")
    if not calls:
        return Failure(
            CHECK,
            "\n".join(
                [
                    f"the team asked no model, and {ending_in_words(first_run)}",
                    *last_words(first_run),
                    _advice(first_run),
                ]
            ),
        )
    if "EOFError" in first_run.history.output(stream="stderr"):
        return Failure(CHECK, "no run got the team to its end, since it wants more input; give each line in --stdin")
    call = next((call for call in reversed(calls) if call.reply), calls[-1])
    agent = call.event.agent or "main"
    entry = ScriptRule(when=_when(call, first_run.history), steps=[_TO_FILL_IN])
    _write(given, first_run, agent, entry, file)
    lines = [
        f"no run got the team to its end. With the tamest replies it {ending_in_words(first_run)}, after this:",
        *exchange_in_words(first_run.history, call.event.seq, agent),
        *last_words(first_run),
        "Say what to answer there:",
        *(f"  {line}" for line in to_yaml({"script": {agent: [dump(entry)]}}).splitlines()),
        f"A scenario with that entry is in {file}. Fill it in, and run: {shlex.join(['scrimmage', 'hunt', str(file)])}",
    ]
    return Failure(CHECK, "\n".join(lines))


def _advice(trial: Trial) -> str:
    if ending_of(trial) == "timed_out":
        return "If it is a server, hunt a scenario whose `steps` call it."
    return "Does it get to a model by hand? Here it has no input but --stdin, and few variables but those of --env."


def _when(call: ModelCall, history: History) -> When | None:
    own = [other for other in model_calls(history) if other.event.agent == call.event.agent]
    rivals = [[other.request.text] for other in own if other.request.text != call.request.text]
    phrase = telling_phrase([call.request.text], rivals)
    return When([phrase]) if phrase else None


def _write(given: Scenario, first_run: Trial, agent: str, entry: ScriptRule, file: Path) -> None:
    hunted = first_run.job.scenario
    scenario = replace(
        given,
        id="",
        scenario_dir=os.path.relpath(os.path.realpath(given.folder), os.path.realpath(file.parent)),
        agents=agents_for(turns_of(first_run.history), hunted.agents),
        script=given.script | {agent: [entry, *given.script.get(agent, [])]},
        rules=given.rules or [rule for rule in hunted.rules if rule.name == "no_crash"],
    )
    file.write_text(to_yaml(dump(scenario)), encoding="utf-8", errors="replace")
