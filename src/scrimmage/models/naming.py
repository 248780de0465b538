"""A name for an agent that no `match` claims.

It depends on the request alone, so it is the same in every run and order. It is taken from the opening of the
instructions, since dates, paths and state mostly come later, and words that look like them are passed over.
"""

import re
from functools import lru_cache
from itertools import chain

from scrimmage.text.volatile import MARK, any_of
from scrimmage.wire.model import Message, Prompt

_PREAMBLE = re.compile(
    r"# System context\s+You are part of a multi-agent system.*?with the user\."
    r"|\AYour input fields are:.*?your objective is:"
    r"|\A(?:[\w-]+: *[\w-]+=[^\n]*\s*)+"
    r"|You are a Claude agent, built on [^\n]*\n(?=\s*\S)",
    re.DOTALL,
)
"""What the Agents SDK, DSPy and Claude Code put before every agent's own instructions."""
_MAGENTIC = {"user": "Below I will present you a request.", "assistant": "We are working to address the following"}
"""How the two conversations of Magentic-One's orchestrator open. It has no instructions."""
_TOOL_IN_TEXT = re.compile(r"^\W*Tool Name: ([\w-]+)", re.MULTILINE)
_EVERYONES_TOOLS = ("transfer", "handoff", "delegate", "final")
_NAMED = re.compile(
    r"""\b(?:[Yy]our (?:internal )?name is:?|You(?: are|'re) (?:an? )?(?:\w+ ){0,3}(?:named|called)) """
    r"""(?:["'`*]+([^"'`*\n]{1,60})["'`*]|(\w[\w -]{0,40}?)(?=[.,;:!\n<]| and\b|$))"""
)
_LABELLED = re.compile(
    r"(?:<(?:your_)?role>|^#+ *(?:your )?role:?$|^[ *]*role[ *]*:[ *]*)\s*([^<\n]+)", re.I | re.MULTILINE
)
_IN_ANOTHER_LANGUAGE = re.compile(
    r"(?:Du bist|Sie sind|Tu es|Vous êtes|Eres|Você é|Sei|Ты|Вы) "
    r"(?:—|eine?|der|die|un[aeo]?|le|la|el|uma?|o|a|il) ([^.,:\n]+?)(?=[.,:\n]| (?:en|de|du|für|im|y|di|и) |$)"
    r"|(?:你是(?:一[个名位])?|あなたは)([^。，,.\n]{1,20}?)(?:です|[。，,.])"
)
_ROLE = re.compile(
    r"(?:^|(?<=[.!?:\]] )|(?<=>))[ \t#*('\"-]*"
    r"(?:You(?: are|'re| act as| will act as)|Act as|Your role is:?|\AAs(?= (?:the|an?) )) (?=([^\n]{1,200}))",
    re.MULTILINE,
)
_A_ROLE = re.compile(r"(?:an?|the|our|my) |\W*[A-Z]|\w*[-_\d]")
_VOLATILE = any_of(
    MARK,
    r"[^\s/\\@]*[/\\@]\S*",  # A path or an address.
    r"(?<!\S)(?![^\W\d]+[-_]?\d{1,2}\W*(?!\S))[^\s\d]*\d\S*\d\S*",  # An id, a date or a time, but not builder-10.
    r"<[^>\n]*>",
    r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b",
    r"\b(?:january|february|march|april|june|july|august|september|october|november|december)\b",
    ignore_case=True,
)
_INVENTED = re.compile(rf"{MARK}:.*")
"""What the improvising model said, which is another in the next run."""
_STATE = re.compile(
    r"\W*(?:the )?(?:today|current|date|time|now|it is|working dir|cwd|session|state|version|build \w*\d\w*)\b",
    re.IGNORECASE,
)
_THE_JOB = re.compile(r"^\W*Your (?:\w+ )?(?:job|task|goal)(?: is to|:) ")
_CLAUSE_END = re.compile(r"[.!?;:,(](?:\s|$)|\s[-(\u2013\u2014]|\n")
_WORD = re.compile(r"[^\W_]+(?:[_'-][^\W_]+)*")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LINKS = _set(
    "who that which whose for of in on at to with and or from by as about into when if named called responsible tasked"
    " able specialized specialised designed focused"
)
_FILLERS = _LINKS | _set(
    "a an the you your you're are is be been it its this these those has have had will can must should please always"
    " only any all other very i me my we our using use given following below here"
)
_PRAISE = _set(
    "helpful friendly useful smart expert experienced skilled professional highly world-class ai intelligent"
)
_VAGUE = _set("assistant agent bot chatbot model llm system specialist")
_NO_ROLE = _LINKS | _set("not given part allowed free now currently done unable also only being provided expected here")
_LONG = 600
"""Instructions of this length may open with what several agents share."""
_MOST_WORDS = 4
_OPENING = 300


def name_of(prompt: Prompt) -> str:
    instructions = instructions_of(prompt)
    first = first_message(prompt)
    text = prompt.opening if instructions else first.text
    opening = _INVENTED.split(text[:_OPENING])[0].strip() or _what_follows(text)
    tools = sorted([tool.name for tool in prompt.tools] or _TOOL_IN_TEXT.findall(instructions))
    own_tools = [name for name in tools if not name.lower().startswith(_EVERYONES_TOOLS)]
    if instructions:
        words = stated_role(instructions) or _own_name(opening)  # A manager may tell its worker's name with the task.
        if not words:
            words = first_words(instructions)
            if _is_vague(words):
                words = (*words, *(own_tools or tools)[:1])
            elif own_tools and len(instructions) > _LONG:
                words = (*words[:2], own_tools[0])
    elif first.role in _MAGENTIC and opening.lstrip().startswith(_MAGENTIC[first.role]):
        words = ("orchestrator",)
    elif tools:
        words = stated_role(opening) or ((own_tools or tools)[0],)
    else:
        words = stated_role(opening) or first_words(opening)
    return re.sub(r"[^\w-]+", "-", "-".join(words).lower())[:48].strip("-_") or "main"


def _what_follows(text: str) -> str:
    """An instruction may come after another agent's work. A single word there is that agent's verdict."""
    rest = _INVENTED.sub("", text).strip()[:_OPENING]
    return rest if " " in rest else ""


def first_message(prompt: Prompt) -> Message:
    """An agent that chairs a chat opens it itself, and its first user text is then any other agent's."""
    return next((message for message in prompt.messages if message.role != "system"), Message("user", ""))


def instructions_of(prompt: Prompt) -> str:
    """Some frameworks put them after the conversation that an agent joins."""
    slipped_in = (message.text for message in reversed(prompt.messages) if message.role == "system")
    return prompt.system.strip() or next(slipped_in, "").strip()


@lru_cache(maxsize=64)
def stated_role(text: str) -> tuple[str, ...]:
    """What the text says that its reader is."""
    text = _PREAMBLE.sub("", text)
    if name := _own_name(text):
        return name
    phrases = [found[1] for found in _LABELLED.finditer(text)]
    for found in _ROLE.finditer(text):
        if not found.start() or _A_ROLE.match(found[1]):  # Further on, "You are concise" is likelier than a bare name.
            phrases.append(found[1])
    roles = (_role(re.sub(r"^You(?: are|'re) ", "", phrase)) for phrase in phrases)
    foreign = (tuple(_words(found[1] or found[2])[:3]) for found in _IN_ANOTHER_LANGUAGE.finditer(text[:_OPENING]))
    return next(filter(None, chain(roles, foreign)), ())


def _own_name(text: str) -> tuple[str, ...]:
    found = _NAMED.search(text)
    return tuple(_words(found[1] or found[2])[:_MOST_WORDS]) if found else ()


def _role(phrase: str) -> tuple[str, ...]:
    """Nothing for "a helpful assistant", which any agent may be."""
    words = _words(_CLAUSE_END.split(phrase)[0])
    has_article = bool(words) and words[0] in ("a", "an", "the", "our", "my")
    if (
        not words
        or words[0] in _NO_ROLE
        or (not has_article and words[0].endswith(("ing", "ed")) and phrase[0].islower())
    ):
        return ()
    words = words[1:] if has_article else words
    ends = (at for at, word in enumerate(words) if at and _ends_a_role(word, words[at - 1]))
    end = next(ends, len(words))
    role = [word for word in words[:end] if word not in _PRAISE or (word == "expert" and word != words[0])]
    if _is_vague(tuple(role)):
        return ()
    rest = [word for word in words[end:] if word not in _FILLERS]
    if role[-1] == "assistant" or (words[end : end + 1] in (["for"], ["of"]) and len(role) == 1):
        role += rest[:1]  # There are often several, and what follows sets them apart.
    return tuple(role[-_MOST_WORDS:])


def _ends_a_role(word: str, before: str) -> bool:
    return word in _LINKS or (word.endswith("ing") and (before in _VAGUE or before.endswith(("er", "or", "st"))))


@lru_cache(maxsize=64)
def first_words(text: str) -> tuple[str, ...]:
    sentences = re.split(r"(?<=[.!?])\s+|\n", _INVENTED.sub("", _PREAMBLE.sub("", text)[:2000]))
    vague: tuple[str, ...] = ()
    for sentence in sorted(sentences, key=lambda sentence: not _THE_JOB.match(sentence)):
        if _STATE.match(sentence):
            continue
        label = re.split(r": |[{\[\"]", _THE_JOB.sub("", sentence))[0]  # What follows is data.
        words = tuple(word for word in _words(label) if word not in _FILLERS | _PRAISE and not word.isdigit())
        if not _is_vague(words):
            return tuple(word for word in words if word not in _VAGUE)[:3]
        vague = vague or words[:1]
    return vague


def is_telling(word: str) -> bool:
    return word not in _FILLERS | _PRAISE | _VAGUE and len(word) > 2


def _words(text: str) -> list[str]:
    return _WORD.findall(_VOLATILE.sub(" ", text).lower().replace("'s ", " "))


def _is_vague(words: tuple[str, ...]) -> bool:
    return _VAGUE.issuperset(words)
