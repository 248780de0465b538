"""Tells why no run got the team to its end, and what to add so that one does."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from scrimmage.checks.loud_failure import exit_code_of
from scrimmage.exchange.wording import telling_phrase
from scrimmage.history import Failure, History
from scrimmage.history.messages import messages_of, reply_of, system_of
from scrimmage.history.payloads.watched import ObservedListening
from scrimmage.history.views import ModelCall, model_calls
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import ScriptRule, When
from scrimmage.search.hunt.triage import ending_of
from scrimmage.search.retold.matches import agents_for
from scrimmage.search.retold.turns import turns_of
from scrimmage.search.trial import Trial
from scrimmage.spec import dump, to_yaml
from scrimmage.text.terminal import one_line, plain

CHECK = "gets_through"
BLOCKED = Failure(CHECK, "no run got the team to its end, since even the tamest meets a bug; fix that, and hunt again")
_TO_FILL_IN = "WRITE WHAT A GOOD MODEL WOULD ANSWER"
_SHOWN = 600


def stuck(tame: Trial, given: Scenario, file: Path) -> Failure:
    """Writes a scenario to `file` that has the missing entry, for the user to fill in."""
    calls = model_calls(tame.history)
    if listening := ObservedListening.latest(tame.history):
        fix = "`scrimmage init -- COMMAND` drafts a scenario that calls it. Hunt that scenario."
        return Failure(CHECK, f"the team is a server at port {listening.ports[0]}, and nobody calls it\n{fix}")
    if not calls:
        return Failure(
            CHECK,
            "\n".join([f"the team asked no model, and {ending_in_words(tame)}", *last_words(tame), _advice(tame)]),
        )
    if "EOFError" in tame.history.output(stream="stderr"):
        return Failure(CHECK, "no run got the team to its end, since it wants more input; give each line in --stdin")
    call = next((call for call in reversed(calls) if call.reply), calls[-1])
    agent = call.event.agent or "main"
    entry = ScriptRule(when=_when(call, tame.history), steps=[_TO_FILL_IN])
    _write(given, tame, agent, entry, file)
    lines = [
        f"no run got the team to its end. With the tamest replies it {ending_in_words(tame)}, after this:",
        *exchange_in_words(tame.history, call.event.seq, agent),
        *last_words(tame),
        "Say what to answer there:",
        *(f"  {line}" for line in to_yaml({"script": {agent: [dump(entry)]}}).splitlines()),
        f"A scenario with that entry is in {file}. Fill it in, and run: {shlex.join(['scrimmage', 'hunt', str(file)])}",
    ]
    return Failure(CHECK, "\n".join(lines))


def ending_in_words(trial: Trial) -> str:
    ending = ending_of(trial)
    if ending == "kept_asking":
        return f"made more than {trial.job.scenario.max_requests} requests"
    if ending == "timed_out":
        return f"did not end within {trial.job.scenario.timeout:g} s (see --timeout)"
    if (code := exit_code_of(trial.history)) is not None:
        return f"exited with {code}"
    return f"was stopped ({one_line(trial.complaints[0], 200)})" if trial.complaints else "ended"


def last_words(trial: Trial) -> Iterator[str]:
    printed = trial.history.output(stream="stderr").strip() or trial.history.output().strip()
    if plain(printed):
        yield f"  its last words: {one_line(plain(printed).splitlines()[-1], _SHOWN)}"


def _advice(trial: Trial) -> str:
    if ending_of(trial) == "timed_out":
        return "If it is a server, hunt a scenario whose `steps` call it."
    return "Does it get to a model by hand? Here it has no input but --stdin, and few variables but those of --env."


def exchange_in_words(history: History, request: int, agent: str) -> Iterator[str]:
    call = next(call for call in model_calls(history) if call.event.seq == request)
    if system := system_of(history, call):
        yield f"  {agent}'s instructions: {_ends(system)}"
    messages = messages_of(history, call)
    if messages:
        yield f"  {agent} was asked: {_ends(messages[-1].get('text', ''))}"
    if call.reply:
        reply = reply_of(history, call)
        calls = [f"{one['name']}({one['args']})" for one in reply.get("calls", ())]
        yield f"  the model answered: {_ends(' '.join([reply.get('text', ''), *calls]))}"


def _ends(text: str) -> str:
    """The format is usually asked for at the end."""
    line = one_line(text)
    return line if len(line) <= _SHOWN else f"{line[: _SHOWN // 3]} … {line[-_SHOWN * 2 // 3 :]}"


def _when(call: ModelCall, history: History) -> When | None:
    own = [other for other in model_calls(history) if other.event.agent == call.event.agent]
    rivals = [[other.request.text] for other in own if other.request.text != call.request.text]
    phrase = telling_phrase([call.request.text], rivals)
    return When([phrase]) if phrase else None


def _write(given: Scenario, tame: Trial, agent: str, entry: ScriptRule, file: Path) -> None:
    hunted = tame.job.scenario
    scenario = replace(
        given,
        id="",
        scenario_dir=os.path.relpath(os.path.realpath(given.folder), os.path.realpath(file.parent)),
        agents=agents_for(turns_of(tame.history), hunted.agents),
        script=given.script | {agent: [entry, *given.script.get(agent, [])]},
        rules=given.rules or [rule for rule in hunted.rules if rule.name == "no_crash"],
    )
    file.write_text(to_yaml(dump(scenario)), encoding="utf-8", errors="replace")
