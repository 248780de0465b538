"""Which of Gemini's replies carry a thought signature."""

from scrimmage.wire.gemini.request import field
from scrimmage.wire.model import Prompt, Reply
from scrimmage.wire.names import known


def is_gemini_3(name: str) -> bool:
    """Or a later one."""
    model = known(name)
    return model is not None and model.maker == "google" and model.version >= (3, 0)


def signs(reply: Reply, prompt: Prompt) -> bool:
    """Gemini 3 always does. Gemini 2.5 does while it thinks and is offered functions."""
    if reply.thinking or is_gemini_3(prompt.model):
        return True
    model = known(prompt.model)
    if model is None or (model.maker, model.version) != ("google", (2, 5)):
        return False
    if all(tool.hosted for tool in prompt.tools):
        return False
    budget = _thinking_budget(prompt)
    if budget is None:
        return not model.family.startswith("flash-lite")
    return budget != 0


def _thinking_budget(prompt: Prompt) -> object:
    request = prompt.sent.settings
    config = getattr(request, "generationConfig", None) or getattr(request, "generation_config", None)
    match field(config or {}, "thinkingConfig"):
        case {"thinkingBudget": budget} | {"thinking_budget": budget}:
            return budget
    return None
