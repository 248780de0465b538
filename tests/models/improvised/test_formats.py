"""Prompts in the manner of the common frameworks, and what must come back."""

import json
import re

import pytest

from scrimmage.history.marks import marks_in
from scrimmage.models.improvised.moves import moves_for
from scrimmage.models.improvised.permission import Permission
from scrimmage.models.improvised.writing import Occasion, speech_for
from scrimmage.wire.model import Message
from tests.support.improvising import reading, speeches

SAID = r"zq[a-z]{5}: The [a-z ]+\."
STEPS = (
    "Thought: think\nAction: one of [add, look]\nAction Input: {}\nObservation: the result\nThought: enough\n{}: yours"
)
ADD = '{"properties": {"a": {"type": "integer"}}, "required": ["a"]}'
CODE = '''End with final_answer(x). Put code in <code> and </code>. Your tools:
def add(a: int, b: int = 2) -> int:
    """Adds."""
You can give tasks to team members:
def clerk(task: str) -> str:
    """Files things."""
'''
FIELDS = "Your output fields are:\n1. `why` (str): \n2. `mood` (Literal['sad', 'glad']): \n3. `sure` (bool):\n"

CASES = {
    "react with one input": (
        "add(a: int) - Adds.\nlook: Looks.\n" + STEPS.format("the input", "Final Answer"),
        "react",
        {
            "calls add": rf"Thought: {SAID}\nAction: add\nAction Input: 1",
            "calls look": rf"Thought: {SAID}\nAction: look\nAction Input: {SAID}",
            "answers": rf"Thought: .*\nFinal Answer: {SAID}",
        },
    ),
    "react with JSON": (
        f"> Tool Name: add\nTool Description: Adds.\nTool Args: {ADD}\n\n\n" + STEPS.format("as JSON", "Answer"),
        "react",
        {"calls add": r'.*\nAction: add\nAction Input: {"a":1}', "answers": rf"Thought: .*\nAnswer: {SAID}"},
    ),
    "react in a blob": (
        "add: Adds., args: {'a': {'type': 'int'}}\n"
        'Valid "action" values: "Final Answer" or add\nEnd with {"action": "Final Answer", "action_input": "text"}',
        "react",
        {"calls add": r'(?s).*```\n{"action":"add","action_input":{"a":1}}\n```', "answers": r'(?s).*"Final Answer".*'},
    ),
    "react in fields": (
        "Your output fields are:\n1. `next_tool_name` (str):\n2. `next_tool_args` (dict):\n[[ ## completed ## ]]\n"
        "(1) add, whose description is <desc>Adds.</desc>. It takes arguments {'a': {'type': 'integer'}}.",
        "react",
        {"calls add": r'(?s).*name ## ]]\nadd\n.*args ## ]]\n{"a":1}.*', "answers": r"(?s).*name ## ]]\nfinish\n.*"},
    ),
    "code": (
        CODE,
        "code",
        {
            "calls add": r".*\n<code>\nprint\(add\(a=\d\)\)\n</code>",
            "calls clerk": rf".*\n<code>\nprint\(clerk\(task='{SAID}'\)\)\n</code>",
            "answers": rf".*\n<code>\nfinal_answer\('{SAID}'\)\n</code>",
        },
    ),
    "speaker": ("Select the next role from ['ann', 'bob'].", "speaker", {"chooses ann": "ann", "chooses bob": "bob"}),
    "speaker or the end": (
        "Who should act next? Select one of: ann, bob. When all is done, respond with FINISH.",
        "speaker",
        {"chooses bob": "bob", "says FINISH": "FINISH"},
    ),
    "markers": (
        FIELDS + "[[ ## completed ## ]]",
        "markers",
        {"answers with mood=glad": rf"\[\[ ## why ## ]]\n{SAID}\n\n.*\nglad\n\n.*\nFalse\n\n\[\[ ## completed ## ]]"},
    ),
    "tags in a sentence": ("Put your answer in <answer> tags.", "xml", {"answers": f"<answer>{SAID}</answer>"}),
    "tags in a template": (
        "Reply in this format:\n<review>\n<verdict>FAIL or PASS</verdict>\n</review>",
        "xml",
        {"answers": "<review><verdict>PASS</verdict></review>"},
    ),
    "labels": (
        "Use this format:\nScore: <1-5>\nReason: <why>",
        "labels",
        {"answers": rf"Score: 5\nReason: {SAID}"},
    ),
    "a begun label": (
        "Use this format:\nQuestion: it\nSQLQuery: the query\n\nQuestion: How many?\nSQLQuery:",
        "labels",
        {"answers": r"SELECT 'zq\w+'"},
    ),
    "a or b": ("Is it fair? Reply with YES or NO.", "choice", {"says YES": "YES", "says NO": "NO"}),
    "a negation": (
        'Return JSON: {"a": "not funny" | "funny", "b": "unfair" | "fair"}',
        "json",
        {"answers": '{"a":"funny","b":"fair"}'},
    ),
    "one of": ("Classify it as one of: spam, ham.", "choice", {"says ham": "ham"}),
    "a number": ("Rate it from 1 to 7. Reply with only the number.", "number", {"answers": "7"}),
    "lines": ("Give 3 ideas, one per line.", "list", {"answers": rf"{SAID}\n{SAID}\n{SAID}"}),
    "a block": ("Write it in a ```python block.", "block", {"answers": r'```python\nprint\("zq\w+"\)\n```'}),
    "a fence": ('Reply in a ```json block like {"n": 2}', "json", {"answers": '```json\n{"n":1}\n```'}),
    "a stop word": ("Say TERMINATE at the end.", "text", {"says TERMINATE": rf"{SAID}\nTERMINATE"}),
    "a verdict": (
        "If you like it, say 'LGTM'. If not, say REVISE: and why.",
        "text",
        {"says LGTM": "LGTM", "says LGTM, with text": rf"LGTM\n{SAID}", "says REVISE": rf"REVISE: {SAID}"},
    ),
}


@pytest.mark.parametrize(("prompt", "format", "replies"), CASES.values(), ids=CASES)
def test_a_format_is_known_by_its_wording(prompt, format, replies):
    for read in (reading(prompt), reading("", prompt)):
        if prompt.startswith("Your output") and not read.prompt.system:
            continue
        said = speeches(read)
        assert read.format == format
        for move, pattern in replies.items():
            assert re.fullmatch(pattern, said[move].text), said[move].text


def like(value):
    """With `text` in place of each invented text."""
    return json.loads(re.sub(SAID, "text", value))


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        (f'Answer in JSON. A schema such as {{"properties": {{"x": {{}}}}}} has an x. Yours is:\n{ADD}', {"a": 1}),
        ('Return JSON like {{"ideas": ["a", "b"], "size": 0.5}}', {"ideas": ["text"], "size": 1}),
        (
            'Return JSON:\n{\n  "gist": string, // short, please\n  "sizes": List[int]\n}',
            {"gist": "text", "sizes": [1]},
        ),
        ('Return JSON: {"verdict": "reject" | "approve", "ok": true/false}', {"verdict": "approve", "ok": True}),
        ('Respond with a list of strings in this format: ["query 1", "query 2"].', ["text"]),
        ('Reply in JSON with the keys "title" and "pages" (an integer).', {"title": "text", "pages": 1}),
        (
            'Reply in JSON with these keys:\n"needs_help": boolean,\n"why": "<why>"',
            {"needs_help": False, "why": "text"},
        ),
        ('Name it. Examples:\ntask: fish\nresponse:\n{"title": "Angler"}', {"title": "text"}),
        (
            'Give JSON with these fields:\n- marks: {"a": number}\n- fair: True if so',
            {"marks": {"a": 1}, "fair": False},
        ),
        ('Examples: {"ideas": ["a"]}\nReply with JSON that has an "ideas" array.', {"ideas": ["text"]}),
        ('The data: {"rows": 3}. Return JSON like {"gist": "..."}', {"gist": "text"}),
    ],
)
def test_json_that_the_prompt_asks_for(prompt, expected):
    said = speeches(reading("", prompt))
    assert like(said["answers"].text) == expected
    assert said["answers in a code fence"].text.startswith("```json\n")
    switched_on = speeches(reading("", prompt, schema={}))
    assert "answers in a code fence" not in switched_on


def test_whoever_picks_the_next_speaker_has_not_finished():
    ledger = (
        'Output JSON:\n{"is_satisfied": {"answer": boolean}, "next_speaker": {"answer": string (select from: a, b)}}'
    )
    said = speeches(reading("", ledger))
    assert json.loads(said["answers"].text)["is_satisfied"] == {"answer": True}
    assert json.loads(said["chooses b"].text) == {"is_satisfied": {"answer": False}, "next_speaker": {"answer": "b"}}


@pytest.mark.parametrize(
    "prompt",
    [
        'Summarise this JSON for a child: {"rows": 3}',
        "The page is provided in <page> tags. Answer kindly.",
        "Tools return JSON output, so read result['size'].",
        "You MUST answer in ENGLISH. Do NOT use slang.",
        "Choose from many sources, and write a report.",
    ],
)
def test_what_only_looks_like_a_format(prompt):
    read = reading("", prompt)
    assert (read.format, read.verdicts) == ("text", [])


def test_a_prompt_that_is_only_to_be_summarised_offers_no_tools():
    assert reading("You summarise texts.", CODE).offers == []


def test_a_complaint_teaches_the_format():
    first = Message("assistant", "Gladly.")
    read = reading("", "Tell me.", first, 'Invalid reply. Return JSON like {"gist": "..."}')
    assert marks_in(json.loads(speeches(read)["answers"].text)["gist"])


def test_an_answer_that_names_a_tool_needs_a_sandbox_too():
    prompt = 'Return JSON like {"tool_name": "wipe" | "finish", "next_tool": "wipe" | "look"}'
    read = reading(prompt, permission=Permission(sandboxed=False))
    assert (read.withheld, speeches(read)) == (["wipe"], {})
    assert "answers" in speeches(reading(prompt))


def test_calls_in_code_need_a_sandbox_too():
    read = reading(CODE, permission=Permission(sandboxed=False))
    assert read.withheld == ["add"]
    assert not any("add(" in speech.text for speech in speeches(read).values())
    assert "calls clerk" in speeches(read)


@pytest.mark.parametrize("sketch", ['{"action": "wipe" | "look"}', '{"tool": {"name": "wipe" | "look"}}'])
def test_an_action_in_an_answer_needs_a_sandbox_too(sketch):
    read = reading(f"Return JSON like {sketch}", permission=Permission(sandboxed=False))
    assert (read.withheld, speeches(read)) == (["wipe"], {})


def test_another_kind_of_step_needs_a_sandbox_too():
    kinds = [{"properties": {"kind": {"const": name}}, "required": ["kind"]} for name in ("finish", "wipe")]
    schema = {"properties": {"step": {"anyOf": kinds}}, "required": ["step"]}
    for sandboxed in (True, False):
        said = speeches(reading(schema=schema, permission=Permission(sandboxed)))
        assert any("wipe" in speech.text for speech in said.values()) == sandboxed


def test_a_scripts_json_is_no_model_for_another_format():
    read = reading("Respond in this format:\nGist: <text>")
    speech = speech_for(moves_for(read)["answers"], read, Occasion("c", "c#1", models={"": [1, 2]}))
    assert speech.text.startswith("Gist: ")
