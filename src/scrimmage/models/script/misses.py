"""Says why a script has no answer, so that the user can see what to write."""

from difflib import SequenceMatcher

from scrimmage.exchange.model_call import ModelCall
from scrimmage.models.script.cues import Cue, Standing
from scrimmage.spec import dump
from scrimmage.text.encoding import encode

_SHOWN = 300


def explain(call: ModelCall, cues: list[Cue], live: list[Cue], standing: Standing, keys: list[str]) -> str:
    lines = [f"nothing in the script answers {call.agent}'s request {call.number}"]
    lines.append(f"  the user text: {_quoted(call, standing.text)}")
    if not cues:
        if call.agent == "main":
            lines.append(f"  the system prompt, which no agent's match fits: {_quoted(call, call.prompt.system)}")
        others = f", only for {', '.join(keys)}" if keys else ""
        lines.append(f"  there is no script for {call.agent}{others}")
    elif standing.readings and not standing.fresh:
        cue, last = standing.readings[0].cue, call.prompt.messages[-1]
        lines.append(f"  the rule {_named(cue)} ran out after step {len(cue.steps)}, and no user text came since")
        if last.role == "tool":
            lines.append(f"  add a step that answers the tool's result: {_quoted(call, last.text)}")
    else:
        cue = max(cues, key=lambda cue: _closeness(cue, standing.text))
        if cue.when and (mismatch := cue.when.mismatch(standing.text)):
            why = f"the text {mismatch}"
        else:
            why = "it returned None" if cue in live else f"it is used up (times: {cue.rule.times})"
        lines.append(f"  the nearest rule: {_named(cue)}, but {why}")
    return "\n".join(lines)


def _closeness(cue: Cue, text: str) -> float:
    if cue.when is None or cue.when.matches(text):
        return 2
    wanted = " ".join([*cue.when.contains, *cue.when.regex, cue.when.exact or ""]).strip().lower()[:_SHOWN]
    shared = SequenceMatcher(None, wanted, text[-4000:].lower(), autojunk=False).find_longest_match()
    return shared.size / max(1, len(wanted))


def _named(cue: Cue) -> str:
    if cue.when is None:
        return cue.rule.python or "with no `when`"
    when = dump(cue.when)
    return f"`when: {encode(when[0] if isinstance(when, list) and len(when) == 1 else when).decode()}`"


def _quoted(call: ModelCall, text: str) -> str:
    text = call.secrets.redact_text(text)
    return repr(text if len(text) <= _SHOWN else f"{text[: _SHOWN // 2]} … {text[-_SHOWN // 2 :]}")
