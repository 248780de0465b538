import pytest

from scrimmage.wire import chat
from scrimmage.wire.chat.assembly import Assembly


def piece(name=None, arguments="", **keys):
    return {**keys, "function": {"name": name, "arguments": arguments}}


def calls_in(*chunks):
    return [(call.name, call.args) for call in chat.read_reply(list(chunks)).calls]


@pytest.mark.parametrize(
    "pieces",
    [
        [piece("a", '{"n":', index=0), piece("b", "{}", index=1), piece(None, "1}", index=0)],
        [piece("a", '{"n":', id="x"), piece("a", "1}", id="x"), piece("b", "{}", id="y")],
        [piece("a", '{"n":', id="x"), piece(None, "1}"), piece("b", "{}", id="y")],
        [piece("a", '{"n":'), piece(None, "1}"), piece("b", "{}")],
        [piece("a", '{"n":', id="x"), piece(None, "1}", id="z"), piece("b", "{}", id="y")],
    ],
    ids=["by index", "by id", "id on the first piece", "by name alone", "an id for each piece"],
)
def test_streamed_pieces_find_their_call(pieces):
    chunks = [{"choices": [{"delta": {"tool_calls": [each]}}]} for each in pieces]
    assert calls_in(*chunks) == [("a", {"n": 1}), ("b", {})]


def test_the_calls_of_a_whole_reply_stay_apart_even_with_one_id():
    message = {"tool_calls": [piece("a", "{}", id="x"), piece("b", "{}", id="x")]}
    assert calls_in({"choices": [{"message": message}]}) == [("a", {}), ("b", {})]


def test_a_chunk_may_lack_choices_but_a_reply_may_not():
    usage = {"usage": {"prompt_tokens": 3}}
    reply = chat.read_reply([{"choices": [{"delta": {"content": "hi"}}]}, usage])
    assert (reply.text, reply.usage.input_tokens) == ("hi", 3)
    with pytest.raises(ValueError, match="no choices"):
        chat.read_reply([usage])


@pytest.mark.parametrize(("asked_for_one", "text"), [(True, "abc"), (False, "a")])
def test_a_choices_index_counts_only_where_several_may_have_been_asked_for(asked_for_one, text):
    reply = Assembly(asked_for_one)
    for index, letter in enumerate("abc"):
        reply.add({"choices": [{"index": index, "delta": {"content": letter}}]})
    assert reply.text == text
