"""How a run of the team ended, and that in words."""

from collections.abc import Iterator

from scrimmage.checks.loud_failure import answered_with_an_error, exit_code_of
from scrimmage.history import History
from scrimmage.history.messages import messages_of, reply_of, system_of
from scrimmage.history.payloads.run import RunFinished
from scrimmage.history.views import model_calls
from scrimmage.search.trial import Trial
from scrimmage.text.terminal import one_line, plain

_SHOWN = 600


def ended_well(trial: Trial) -> bool:
    """The team asked a model, got to its end and did not give up."""
    finished = RunFinished.latest(trial.history)
    if finished is None or finished.reason != "completed" or not model_calls(trial.history):
        return False
    exit_code = exit_code_of(trial.history)
    is_expected = exit_code in (None, 0, trial.job.scenario.expectations.exit_code)
    return is_expected and trial.result.checks.get("steps") != "fail"


def ending_of(trial: Trial) -> str:
    finished = RunFinished.latest(trial.history)
    if ended_well(trial):
        return "ended_well"
    if exit_code_of(trial.history) and finished and finished.reason == "completed":
        return "exited_with_error"
    if answered_with_an_error(trial.history):
        return "exited_with_error"
    if trial.result.checks.get("max_requests") == "fail":
        return "kept_asking"
    if trial.result.status == "TIMEOUT":
        return "timed_out"
    return "stopped" if model_calls(trial.history) else "asked_no_model"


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
