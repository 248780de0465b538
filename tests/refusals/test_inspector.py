"""What is remembered between requests saves time, and changes no answer."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from scrimmage.refusals.inspector import Inspector
from scrimmage.refusals.request import ModelRequest
from scrimmage.wire.names import known
from scrimmage.wire.protocols import named
from tests.support import conversations as c

ROUNDS = {
    "chat": (c.chat, c.USER, lambda id: [c.chat_calls(id, id + "x"), c.chat_result(id), c.chat_result(id + "x")]),
    "responses": (
        c.responses,
        c.USER,
        lambda id: [c.reasoning(f"rs_{id}"), c.function_call(id, id=f"fc_{id}_0_r"), c.output(id)],
    ),
    "messages": (c.claude, c.USER, lambda id: [c.from_claude(c.thought(), c.use(id)), c.to_claude(c.result(id))]),
    "gemini": (
        lambda *turns: c.gemini(*turns, model="gemini-3-flash"),
        c.to_gemini(c.HI),
        lambda id: [c.from_gemini({"text": id}, c.SIGNED), c.to_gemini(c.RESPONSE)],
    ),
}


def is_refused(inspector, asked):
    protocol = named(asked.protocol)
    body = json.dumps(asked.body).encode()
    prompt = protocol.read_prompt(body, asked.path)
    request = ModelRequest(prompt, known(prompt.model), "openai", {}, body, prompt.sent.settings, prompt.sent.turns)
    return any(finding.certain for finding in inspector.findings(request, protocol))


@settings(max_examples=300)
@given(
    st.sampled_from(list(ROUNDS)), st.lists(st.tuples(st.integers(0, 40), st.integers(0, 3)), min_size=1, max_size=8)
)
def test_a_growing_conversation_is_judged_as_if_each_request_were_the_first(protocol, cuts):
    request, opening, round_of = ROUNDS[protocol]
    inspector = Inspector()
    turns = [opening, *round_of("1"), *round_of("2"), *round_of("3")]
    for number, (place, lost) in enumerate(cuts, 4):
        turns += round_of(str(number))
        assert not is_refused(inspector, request(*turns))
        place %= len(turns)
        damaged = request(*turns[:place], *turns[place + lost :])
        assert is_refused(inspector, damaged) == is_refused(Inspector(), damaged)


def test_a_refused_request_is_refused_again():
    inspector = Inspector()
    long = c.chat(*[c.USER] * 9, c.chat_result("a"), *[c.said("assistant", "ok"), c.USER] * 4)
    with_a_bad_tool = c.chat(tools=[c.chat_tool("a b")])
    assert all(is_refused(inspector, asked) for asked in [long, long, with_a_bad_tool, with_a_bad_tool])


def test_losing_a_late_result_is_noticed():
    inspector = Inspector()
    waiting = [c.USER, c.function_call("a"), *[c.USER, c.said("assistant", "ok")] * 4, c.USER]
    assert not is_refused(inspector, c.responses(*waiting, c.output("a")))
    assert is_refused(inspector, c.responses(*waiting))


def test_clearing_thinking_makes_no_room_in_the_window():
    def overflows(edit):
        asked = c.claude(c.said("user", "word " * 99), context_management={"edits": [{"type": edit}]})
        return is_refused(Inspector(context_window=10), asked)

    assert overflows("clear_thinking_20251015")
    assert not overflows("compact_20260112")
