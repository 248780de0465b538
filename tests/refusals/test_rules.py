"""Each rule has a request that breaks it, and requests that come close and do not."""

import json
import re
from typing import NamedTuple

import pytest

from scrimmage.refusals.rulebook import PROTOCOLS, rulebook
from scrimmage.wire.signatures import sign
from tests.support import ROOT
from tests.support.conversations import (
    CALL,
    CLOSED,
    HI,
    RESPONSE,
    SIGNED,
    USER,
    Asked,
    chat,
    chat_calls,
    chat_result,
    chat_tool,
    claude,
    claude_tool,
    converse,
    from_claude,
    from_gemini,
    function,
    function_call,
    gemini,
    output,
    reasoning,
    responses,
    result,
    said,
    text,
    thought,
    to_claude,
    to_gemini,
    use,
)
from tests.support.gateway import serving


class Row(NamedTuple):
    rule: str
    phrase: str
    breaks: Asked
    near: list
    status: int = 400
    """200 for a rule that only warns."""


def doubtful(*fields):
    return Row(*fields, status=200)


OPEN = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
OPEN_INSIDE = CLOSED | {"properties": {"a": {"type": "array", "items": {"anyOf": [OPEN, {"type": "null"}]}}}}
OPTIONAL = CLOSED | {"required": []}
BOUNDED = CLOSED | {"properties": {"a": {"type": "integer", "minimum": 1}}}
NAMED_LIKE_KEYWORDS = CLOSED | {"properties": {"minimum": {"type": "string"}}, "required": ["minimum"]}
TREE = CLOSED | {
    "properties": {"a": {"$ref": "#/$defs/N"}},
    "$defs": {"N": CLOSED | {"properties": {"a": {"$ref": "#/$defs/N"}}}},
}
SHARED = CLOSED | {"properties": {"a": {"$ref": "#/$defs/N"}}, "$defs": {"N": CLOSED}}
STRING = {"type": "string"}
NULLABLE = {"type": ["string", "null"]}
MARKED = text("a", cache_control={"type": "ephemeral"})
BUDGET = {"type": "enabled", "budget_tokens": 1024}
OK = said("assistant", "ok")
AUDIO = said("user", [{"type": "input_audio", "input_audio": {"data": "", "format": "wav"}}])
GEMINI_3 = "gemini-3-pro-preview"
OPENING = to_gemini(HI)
FUNCTIONS = {"functionDeclarations": [{"name": "look"}]}
JSON_REPLY = {"responseMimeType": "application/json"}


def chat_format(schema, strict):
    return chat(
        response_format={"type": "json_schema", "json_schema": {"name": "P", "schema": schema, "strict": strict}}
    )


def text_format(schema, strict):
    return responses(text={"format": {"type": "json_schema", "name": "P", "schema": schema, "strict": strict}})


def round_of(*blocks, **fields):
    return claude(USER, from_claude(*blocks), to_claude(result("a")), **fields)


def taking(count, parameter, required=True):
    names = [f"p{number}" for number in range(count)]
    schema = CLOSED | {"properties": dict.fromkeys(names, parameter), "required": names if required else []}
    return claude(tools=[claude_tool(schema=schema, strict=True)])


def declaring(**function):
    return [{"functionDeclarations": [{"name": "look", **function}]}]


def signed_call(signature):
    return chat_calls("a", "b", extra_content={"google": {"thought_signature": signature}})


CHAT = [
    Row(
        "null_content",
        "expected a string, got null",
        chat(USER, said("assistant", None), USER),
        [chat(USER, said("assistant", None, refusal="no"), USER), chat(USER, said("assistant", ""), USER)],
    ),
    Row(
        "tools_with_effort",
        "Function tools with reasoning_effort are not supported for gpt-5.4",
        chat(model="gpt-5.4", tools=[chat_tool()], reasoning_effort="low"),
        [
            chat(model="gpt-5.4", tools=[chat_tool()], reasoning_effort="none"),
            chat(model="gpt-5.4", reasoning_effort="low"),
            chat(model="gpt-5", tools=[chat_tool()], reasoning_effort="low"),
        ],
    ),
    Row(
        "call_without_result",
        "did not have response messages: b",
        chat(USER, chat_calls("a", "b"), chat_result("a"), USER),
        [chat(USER, chat_calls("a", "b"), chat_result("b"), chat_result("a")), chat(USER, USER, OK, OK), chat(OK)],
    ),
    Row("call_without_result", "response messages: a", chat(USER, chat_calls("a")), []),
    Row(
        "result_without_call",
        "must be a response to a preceeding message with 'tool_calls'",
        chat(USER, chat_result("a")),
        [chat(USER, said("function", "ok", name="look"))],
    ),
    Row("result_without_call", "'tool_call_id' of 'b' not found", chat(USER, chat_calls("a"), chat_result("b")), []),
    Row(
        "call_without_result",
        "response messages: a",
        chat(USER, chat_calls("a"), said("system", "late"), chat_result("a")),
        [],
    ),
    Row(
        "empty_calls",
        "Invalid 'messages[1].tool_calls': empty array",
        chat(USER, said("assistant", "x", tool_calls=[]), USER),
        [chat(USER, said("assistant", "x", tool_calls=None), USER)],
    ),
    Row("call_name", "does not match pattern", chat(USER, chat_calls("a", name="a.b"), chat_result("a")), []),
    Row("tool_name", "'tools[0].function.name'", chat(tools=[chat_tool("a b")]), [chat(tools=[chat_tool("a-b_c")])]),
    Row("speaker_name", "'messages[0].name'", chat(USER | {"name": "Ann Lee"}), [chat(USER | {"name": "Zoë.1"})]),
    Row(
        "untyped_part",
        "'messages[0].content[0].type'",
        chat(said("user", [{"text": "x"}])),
        [chat(said("user", [text("x")]))],
    ),
    Row("audio_part", "either text or image_url", chat(AUDIO), [chat(AUDIO, model="gpt-4o-audio-preview")]),
    Row(
        "system_role",
        "does not support 'system' with this model",
        chat(said("system", "x"), USER, model="o1-mini"),
        [chat(said("system", "x"), USER, model="o3-mini")],
    ),
    Row(
        "missing_signature",
        "Function call is missing a thought_signature",
        chat(USER, chat_calls("a"), chat_result("a"), model=GEMINI_3),
        [
            chat(USER, signed_call(sign("look")), chat_result("a"), chat_result("b"), model=GEMINI_3),
            chat(USER, chat_calls("a"), chat_result("a"), USER, model=GEMINI_3),
            chat(USER, chat_calls("a"), chat_result("a"), model="gemini-2.5-pro"),
        ],
    ),
    Row(
        "strict_tool",
        "In context=('properties', 'a', 'items', 'anyOf', '0'), 'additionalProperties' is required",
        chat(tools=[chat_tool(parameters=OPEN_INSIDE, strict=True)]),
        [chat(tools=[chat_tool(parameters=OPEN)]), chat(tools=[chat_tool(parameters=BOUNDED, strict=True)])],
    ),
    Row(
        "strict_tool",
        "including every key in properties",
        chat(tools=[chat_tool(parameters=OPTIONAL, strict=True)]),
        [],
    ),
    Row(
        "strict_output",
        "response_format 'P'",
        chat_format(OPEN, True),
        [chat_format(OPEN, False), chat_format(TREE, True)],
    ),
    Row(
        "choice_without_tools",
        "'tool_choice' is only allowed when 'tools' are specified",
        chat(tool_choice="none"),
        [chat(USER, chat_calls("a"), chat_result("a")), chat(tool_choice="none", tools=[chat_tool()]), chat(tools=[])],
    ),
    Row(
        "json_unmentioned",
        "must contain the word 'json'",
        chat(response_format={"type": "json_object"}),
        [chat(said("system", "Use JSON."), USER, response_format={"type": "json_object"})],
    ),
    Row(
        "max_tokens",
        "Use 'max_completion_tokens'",
        chat(model="gpt-5-mini", max_tokens=9),
        [chat(max_tokens=9), chat(model="o3", max_completion_tokens=9), chat(model="gpt-oss-120b", max_tokens=9)],
    ),
    Row("stop_sequence", "Unsupported parameter: 'stop'", chat(model="o1-mini", stop="x"), [chat(stop="x")]),
    doubtful("stop_sequence", "'stop'", chat(model="o3", stop="x"), [chat(model="o3-mini", stop="x")]),
    Row(
        "sampling",
        "'temperature' does not support 0",
        chat(model="gpt-5", temperature=0),
        [chat(model="gpt-5", temperature=1), chat(model="gpt-5.1", temperature=0), chat(temperature=0)],
    ),
    Row(
        "sampling",
        "'temperature' does not support 0",
        chat(model="gpt-5.2", temperature=0, reasoning_effort="low"),
        [chat(model="gpt-5.5", temperature=0, reasoning_effort="none"), chat(model="gpt-5-chat-latest", temperature=0)],
    ),
    Row("temperature_range", "above maximum", chat(temperature=3), [chat(temperature=2)]),
    Row(
        "web_search_options",
        "Web search options not supported",
        chat(web_search_options={}),
        [chat(model="gpt-4o-search-preview", web_search_options={})],
    ),
]

RESPONSES = [
    doubtful(
        "reasoning_left_alone",
        "required following item",
        responses(USER, {"type": "item_reference", "id": "rs_7"}, function_call("a"), output("a")),
        [],
    ),
    doubtful(
        "reasoning_left_alone",
        "required following item",
        responses(USER, reasoning(encrypted_content=sign("rs_7")), function_call("a"), output("a")),
        [],
    ),
    Row(
        "call_without_result",
        "No tool output found for function call a",
        responses(USER, function_call("a"), USER),
        [
            responses(USER, function_call("a"), OK, USER, output("a")),
            responses(USER, function_call("a"), OK, USER, tools=[function() | {"async": True}]),
        ],
    ),
    Row(
        "result_without_call",
        "No tool call found for function call output with call_id a",
        responses(USER, output("a")),
        [
            responses(output("a"), conversation="conv_1"),
            responses(output("a"), previous_response_id="resp_" + "0f" * 24),
        ],
    ),
    Row(
        "reasoning_left_alone",
        "of type 'reasoning' was provided without its required following item",
        responses(USER, reasoning(), OK, USER),
        [
            responses(USER, reasoning(), OK | {"id": "msg_7_r"}, USER),
            responses(USER, reasoning(None, encrypted_content=sign("rs_7")), OK, USER, store=False),
            responses(USER, reasoning(encrypted_content=sign("rs_7")), OK, USER, store=False),
        ],
    ),
    Row(
        "reasoning_dropped",
        "without its required 'reasoning' item: 'rs_7'",
        responses(USER, function_call("a", id="fc_7_0_r"), output("a")),
        [
            responses(USER, function_call("a"), output("a")),
            responses(USER, function_call("a", id="fc_7_0"), output("a")),
        ],
    ),
    Row(
        "duplicate_item",
        "Duplicate item found with id msg_1",
        responses(USER, *[OK | {"id": "msg_1"}] * 2),
        [responses(USER, OK, OK)],
    ),
    Row(
        "reasoning_not_stored",
        "Items are not persisted when",
        responses(USER, reasoning(), OK | {"id": "msg_7_r"}, store=False),
        [],
        status=404,
    ),
    Row(
        "altered_reasoning",
        "could not be verified",
        responses(USER, reasoning(encrypted_content=sign("rs_7")[:40]), OK, store=False),
        [responses(USER, reasoning(encrypted_content="gAAAA"), OK, store=False)],
    ),
    doubtful(
        "reasoning_unwanted", "only be provided", responses(USER, reasoning(), OK | {"id": "m"}, model="gpt-4o"), []
    ),
    Row(
        "unknown_previous", "Previous response with id 'resp_0' not found", responses(previous_response_id="resp_0"), []
    ),
    Row("call_name", "'input[1].name'", responses(USER, function_call("a", "a.b"), output("a")), []),
    Row(
        "tool_name", "'tools[0].name'", responses(tools=[function("a.b")]), [responses(tools=[{"type": "web_search"}])]
    ),
    Row(
        "strict_tool",
        "Invalid schema for function 'look'",
        responses(tools=[function(parameters=OPEN, strict=True)]),
        [responses(tools=[function(parameters=OPEN)])],
    ),
    Row("strict_output", "Missing 'a'", text_format(OPTIONAL, True), [text_format(OPTIONAL, False)]),
    Row(
        "choice_without_tools",
        "Tool choice 'required' must be specified with 'tools'",
        responses(tool_choice="required"),
        [
            responses(tool_choice="auto"),
            responses(USER, {"type": "additional_tools", "tools": [function()]}, tool_choice="required"),
        ],
    ),
    Row(
        "json_unmentioned",
        "the word 'json'",
        responses(text={"format": {"type": "json_object"}}),
        [responses(said("user", "as json"), text={"format": {"type": "json_object"}})],
    ),
    Row("temperature_range", "decimal below minimum value", responses(model="gpt-4o", temperature=-1), []),
    Row(
        "sampling",
        "Unsupported parameter: 'temperature' is not supported with this model",
        responses(temperature=0.5),
        [
            responses(model="gpt-5.6", temperature=0.5, reasoning={"effort": "none"}),
            responses(model="gpt-4o", temperature=0),
        ],
    ),
    Row(
        "sampling",
        "'temperature'",
        responses(model="gpt-5.6-sol", temperature=0),
        [responses(model="gpt-5.4", temperature=0)],
    ),
    Row("sampling", "'top_p'", responses(model="gpt-5.2", top_p=0.5, reasoning={"effort": "low"}), []),
]

MESSAGES = [
    Row(
        "call_without_result",
        "messages.1: `tool_use` ids were found without `tool_result` blocks immediately after: b",
        round_of(use("a"), use("b")),
        [
            claude(USER, from_claude(use("a")), from_claude(use("b")), to_claude(result("b")), to_claude(result("a"))),
            claude(USER, from_claude(use("a") | {"type": "server_tool_use"})),
        ],
    ),
    Row("result_without_call", "messages.2.content.0: unexpected `tool_use_id`", round_of(text("x")), []),
    Row("result_without_call", "unexpected `tool_use_id`", claude(USER, to_claude(result("a"))), []),
    Row("result_without_call", "unexpected `tool_use_id`", claude(to_claude(result(None))), []),
    Row(
        "duplicate_result",
        "messages.2.content.1: each tool_use must have a single result",
        claude(USER, from_claude(use("a")), to_claude(result("a"), result("a"))),
        [],
    ),
    Row(
        "text_before_result",
        "immediately after",
        claude(USER, from_claude(use("a")), to_claude(text("x"), result("a"))),
        [claude(USER, from_claude(use("a")), to_claude(result("a"), text("x")))],
    ),
    Row("text_before_result", "after: a", claude(USER, from_claude(use("a")), USER, to_claude(result("a"))), []),
    doubtful(
        "misplaced_system",
        "'system'",
        claude(USER, OK, said("system", "x"), USER),
        [claude(USER, said("system", "x")), claude(USER, OK, said("system", []), USER)],
    ),
    Row(
        "duplicate_call",
        "`tool_use` ids must be unique",
        round_of(use("a"), use("a")),
        [claude(USER, *[from_claude(use("a")), to_claude(result("a"))] * 2)],
    ),
    Row(
        "duplicate_call", "messages.2.content.0", claude(USER, *[from_claude(use("a"))] * 2, to_claude(result("a"))), []
    ),
    Row(
        "blank_system",
        "system: text content blocks must be non-empty",
        claude(system=[text("a"), text("")]),
        [claude(system=""), claude(system=[])],
    ),
    Row(
        "call_id",
        "String should match pattern",
        claude(USER, from_claude(use("f.x:0")), to_claude(result("f.x:0"))),
        [],
    ),
    Row(
        "empty_message",
        "all messages must have non-empty content",
        claude(USER, from_claude(), USER),
        [claude(USER, from_claude())],
    ),
    Row(
        "blank_text",
        "text content blocks must be non-empty",
        round_of(text(""), use("a")),
        [round_of(thought(""), use("a"))],
    ),
    Row(
        "blank_text",
        "must contain non-whitespace text",
        claude(said("user", " ")),
        [claude(to_claude(text("a"), text(" ")))],
    ),
    doubtful("blank_text", "non-whitespace", claude(USER, said("user", " ")), []),
    Row("blank_text", "non-empty", claude(USER, said("user", " "), from_claude(text("")), USER), []),
    Row(
        "trailing_whitespace",
        "final assistant content cannot end with trailing whitespace",
        claude(USER, said("assistant", "It is ")),
        [claude(USER, said("assistant", "It is "), USER)],
    ),
    Row(
        "prefill",
        "does not support assistant message prefill",
        claude(USER, OK, model="claude-opus-4-6"),
        [
            claude(USER, OK, model="claude-haiku-4-5"),
            claude(USER, OK, model="claude-sonnet-4-20250514"),
            claude(OK, USER),
        ],
    ),
    Row(
        "thinking_signature",
        "messages.1.content.0: Invalid `signature` in `thinking` block",
        round_of(thought(signature="forged"), use("a")),
        [round_of(thought(), use("a")), round_of(thought(signature="E" + "q" * 299), use("a"))],
    ),
    Row(
        "thinking_signature", "Invalid `signature`", round_of(thought(signature=sign("hm")[:-4] + "AAAA"), use("a")), []
    ),
    Row("thinking_modified", "cannot be modified", round_of(thought("edited", sign("hm")), use("a")), []),
    Row(
        "thinking_modified",
        "content.1",
        round_of(use("a"), thought()),
        [
            round_of({"type": "compaction", "content": "So far"}, thought(), use("a")),
            round_of(text("x"), thought(), use("a"), model="claude-opus-4-6", thinking={"type": "adaptive"}),
        ],
    ),
    Row(
        "thinking_signature",
        "thinking.signature: Field required",
        round_of({"type": "thinking", "thinking": "hm"}, use("a")),
        [],
    ),
    doubtful(
        "thinking_dropped",
        "but found `tool_use`",
        round_of(use("a"), thinking=BUDGET),
        [round_of(thought(), use("a"), thinking=BUDGET)],
    ),
    Row(
        "tool_name",
        "String should match pattern",
        claude(tools=[claude_tool("a.b")]),
        [claude(tools=[claude_tool("a" * 128)])],
    ),
    Row("duplicate_tool", "Tool names must be unique", claude(tools=[claude_tool()] * 2), []),
    Row(
        "strict_tool",
        "property 'minimum' is not supported",
        claude(tools=[claude_tool(schema=BOUNDED, strict=True)]),
        [claude(tools=[claude_tool(schema=schema, strict=True)]) for schema in (OPTIONAL, SHARED, NAMED_LIKE_KEYWORDS)]
        + [claude(tools=[claude_tool(schema=BOUNDED)])],
    ),
    Row("strict_tool", "in schema definitions: N -> N", claude(tools=[claude_tool(schema=TREE, strict=True)]), []),
    Row(
        "strict_output",
        "'additionalProperties'",
        claude(output_config={"format": {"type": "json_schema", "schema": OPEN}}),
        [],
    ),
    Row(
        "too_strict",
        "Too many strict tools (21)",
        claude(tools=[claude_tool(f"t{n}", strict=True) for n in range(21)]),
        [claude(tools=[claude_tool(f"t{n}", strict=n > 0) for n in range(21)])],
    ),
    Row(
        "too_strict",
        "too many optional parameters (25)",
        taking(25, STRING, required=False),
        [taking(24, STRING, required=False)],
    ),
    Row(
        "too_strict",
        "too many parameters with union types (17",
        taking(17, NULLABLE),
        [taking(16, NULLABLE), taking(17, {"type": "array", "items": NULLABLE})],
    ),
    Row(
        "cache_marks",
        "A maximum of 4 blocks with cache_control may be provided. Found 5",
        claude(to_claude(*[MARKED] * 3), system=[MARKED], tools=[claude_tool(cache_control={"type": "ephemeral"})]),
        [claude(to_claude(*[MARKED] * 4, text("b", cache_control=None)))],
    ),
    Row(
        "thinking_budget_unsupported",
        '"thinking.type.enabled" is not supported for this model',
        claude(model="claude-opus-4-7", thinking=BUDGET),
        [claude(model="claude-opus-4-6", thinking=BUDGET)],
    ),
    Row("adaptive_unsupported", "adaptive thinking is not supported", claude(thinking={"type": "adaptive"}), []),
    Row(
        "thinking_with_forced_tool",
        "tool_choice forces tool use",
        claude(thinking=BUDGET, tools=[claude_tool()], tool_choice={"type": "any"}),
        [
            claude(
                model="claude-opus-4-6",
                thinking={"type": "adaptive"},
                tools=[claude_tool()],
                tool_choice={"type": "any"},
            )
        ],
    ),
    Row(
        "thinking_over_max_tokens",
        "`max_tokens` must be greater",
        claude(thinking=BUDGET, max_tokens=1024),
        [claude(thinking=BUDGET, max_tokens=1024, headers={"anthropic-beta": "interleaved-thinking-2025-05-14"})],
    ),
    Row(
        "thinking_with_temperature",
        "only be set to 1",
        claude(thinking=BUDGET, temperature=0),
        [claude(thinking=BUDGET, temperature=1)],
    ),
    Row(
        "sampling",
        "`top_k` is deprecated",
        claude(model="claude-opus-5", top_k=5),
        [claude(model="claude-opus-5", temperature=1)],
    ),
    Row(
        "temperature_with_top_p",
        "cannot both be specified for this model",
        claude(temperature=0, top_p=0.5),
        [claude(model="claude-3-5-haiku-20241022", temperature=0, top_p=0.5)],
    ),
    Row(
        "effort_level",
        "does not support effort level 'xhigh'",
        claude(model="claude-opus-4-6", output_config={"effort": "xhigh"}),
        [claude(model="claude-opus-4-7", output_config={"effort": "xhigh"})],
    ),
]

GEMINI = [
    Row(
        "call_without_result",
        "number of function response parts is equal to the number of function call parts",
        gemini(OPENING, from_gemini(CALL, CALL), to_gemini(RESPONSE)),
        [gemini(OPENING, from_gemini(CALL), from_gemini(CALL), to_gemini(RESPONSE), to_gemini(RESPONSE, HI))],
    ),
    Row(
        "result_without_call",
        "function response turn comes immediately after a function call turn",
        gemini(OPENING, from_gemini(HI), to_gemini(RESPONSE)),
        [gemini(to_gemini(RESPONSE), cachedContent="cachedContents/1")],
    ),
    Row(
        "call_comes_first",
        "function call turn comes immediately after a user turn",
        gemini(from_gemini(CALL), to_gemini(RESPONSE)),
        [gemini(OPENING, from_gemini(HI), from_gemini(CALL), to_gemini(RESPONSE))],
    ),
    Row(
        "missing_signature",
        "Function call is missing a thought_signature in functionCall parts",
        gemini(
            OPENING, from_gemini(SIGNED), to_gemini(RESPONSE), from_gemini(CALL), to_gemini(RESPONSE), model=GEMINI_3
        ),
        [
            gemini(OPENING, from_gemini(SIGNED, CALL), to_gemini(RESPONSE, RESPONSE), model=GEMINI_3),
            gemini(
                OPENING,
                from_gemini(CALL | {"thought_signature": "skip_thought_signature_validator"}),
                to_gemini(RESPONSE),
                model=GEMINI_3,
            ),
            gemini(OPENING, from_gemini(CALL), to_gemini(RESPONSE), OPENING, model=GEMINI_3),
            gemini(OPENING, from_gemini(CALL), to_gemini(RESPONSE), model="gemini-3-pro-image-preview"),
        ],
    ),
    Row(
        "missing_signature",
        "Corrupted thought signature",
        gemini(
            OPENING, from_gemini(CALL | {"thoughtSignature": sign("look")[:40]}), to_gemini(RESPONSE), model=GEMINI_3
        ),
        [],
    ),
    Row("empty_message", "contents.parts must not be empty", gemini(to_gemini()), [gemini(to_gemini({"text": ""}))]),
    Row("empty_message", "must include at least one parts field", gemini(to_gemini(), vertex=True), []),
    doubtful("empty_message", "contents.parts must not be empty", gemini(OPENING, from_gemini(), OPENING), []),
    doubtful(
        "prefill",
        "ending with a model turn",
        gemini(OPENING, from_gemini(HI), model="gemini-3.6-flash"),
        [gemini(OPENING, from_gemini(HI))],
    ),
    Row(
        "additional_properties",
        'Unknown name "additionalProperties"',
        gemini(tools=declaring(parameters=CLOSED)),
        [gemini(tools=declaring(parametersJsonSchema=CLOSED)), gemini(tools=declaring(parameters=CLOSED), vertex=True)],
    ),
    Row(
        "functions_with_json",
        "Function calling with a response mime type: 'application/json' is unsupported",
        gemini(tools=[FUNCTIONS], generationConfig=JSON_REPLY),
        [
            gemini(tools=[FUNCTIONS], generationConfig=JSON_REPLY, model=GEMINI_3),
            gemini(tools=[FUNCTIONS], generationConfig=JSON_REPLY, model="gemini-flash-latest"),
            gemini(
                tools=[FUNCTIONS], generationConfig=JSON_REPLY, toolConfig={"functionCallingConfig": {"mode": "NONE"}}
            ),
        ],
    ),
    doubtful(
        "functions_with_hosted_tool",
        "Tool use with function calling",
        gemini(tools=[FUNCTIONS, {"googleSearch": {}}]),
        [gemini(tools=[{"googleSearch": {}}])],
    ),
]

ASKING = to_claude(HI)
TOOL_USE = from_claude({"toolUse": {"toolUseId": "a", "name": "look", "input": {}}})
TOOL_RESULT = to_claude({"toolResult": {"toolUseId": "a", "content": [HI]}})


def reasoned(signature):
    return from_claude({"reasoningContent": {"reasoningText": {"text": "hm", "signature": signature}}}, HI)


CONVERSE = [
    Row(
        "prefill",
        "does not support assistant message prefill",
        converse(ASKING, from_claude(HI), model="anthropic.claude-opus-4-6-v1"),
        [converse(ASKING, from_claude(HI))],
    ),
    Row(
        "sampling",
        "`temperature` is deprecated",
        converse(ASKING, model="us.anthropic.claude-opus-4-7", inferenceConfig={"temperature": 0}),
        [converse(ASKING, model="us.anthropic.claude-opus-4-7", inferenceConfig={"maxTokens": 9})],
    ),
    Row(
        "temperature_with_top_p",
        "cannot both be specified",
        converse(ASKING, inferenceConfig={"temperature": 0, "topP": 0.5}),
        [converse(ASKING, inferenceConfig={"temperature": 0})],
    ),
    Row(
        "call_without_result",
        "messages.2.content for the following Ids: a",
        converse(ASKING, TOOL_USE, ASKING),
        [converse(ASKING, TOOL_USE, TOOL_RESULT)],
    ),
    doubtful("call_without_result", "Ids: a", converse(ASKING, TOOL_USE, ASKING, model="amazon.nova-pro-v1%3A0"), []),
    Row(
        "result_without_call",
        "exceeds the number of toolUse blocks",
        converse(ASKING, from_claude(HI), TOOL_RESULT),
        [],
    ),
    Row(
        "calls_without_tools",
        "toolConfig field must be defined",
        converse(ASKING, TOOL_USE, TOOL_RESULT, tools=False),
        [converse(ASKING, tools=False)],
    ),
    Row(
        "split_results",
        "messages.2.content for the following Ids: a",
        converse(ASKING, TOOL_USE, ASKING, TOOL_RESULT),
        [converse(ASKING, TOOL_USE, TOOL_RESULT, ASKING)],
    ),
    Row("result_without_call", "exceeds the number", converse(ASKING, TOOL_RESULT), []),
    doubtful("empty_message", "is empty", converse(ASKING, from_claude()), []),
    Row("thinking_signature", "Invalid `signature`", converse(ASKING, reasoned(""), ASKING), []),
    Row("empty_message", "at messages.1 is empty", converse(ASKING, from_claude(), ASKING), []),
    Row(
        "blank_text",
        "messages.0.content.1 is blank",
        converse(to_claude(HI, {"text": ""})),
        [converse(to_claude(HI, {"text": " "}))],
    ),
    Row(
        "thinking_signature",
        "thinking.signature: Field required",
        converse(ASKING, reasoned(None), ASKING),
        [converse(ASKING, reasoned(sign("hm")), ASKING), converse(ASKING, reasoned(None), ASKING, model="deepseek.r1")],
    ),
]

ROWS = CHAT + RESPONSES + MESSAGES + GEMINI + CONVERSE


def send(gateway, asked):
    return gateway.send(asked.path, asked.body, asked.headers)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.breaks.protocol}-{row.rule}")
def test_a_rule_is_broken_by_its_request_and_not_by_those_near_it(tmp_path, row):
    with serving(tmp_path, "main: ok") as gateway:
        assert [send(gateway, asked).status for asked in row.near] == [200] * len(row.near)
        assert gateway.data("observed.refusal") == []
        response = send(gateway, row.breaks)
        [seen] = gateway.data("observed.refusal")
    assert (response.status, seen["rule"], seen["refused"]) == (row.status, row.rule, row.status != 200)
    assert row.phrase in seen["message"]
    assert (json.dumps(row.phrase)[1:-1] in response.data.decode()) == seen["refused"]


def test_every_rule_is_tried_here_and_is_in_the_manual():
    rules = {(protocol, rule.name) for protocol in PROTOCOLS for rule in rulebook(protocol).rules}
    assert rules == {(row.breaks.protocol, row.rule) for row in ROWS}
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/reference/refusals.md").read_text()))
    assert {name for _, name in rules} <= documented
