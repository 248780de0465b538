"""Which move the model makes, at which site, and what it records."""

import json

import pytest

from scrimmage.exchange.cassette import Placeholders
from scrimmage.history.marks import mark_for, marks_in
from scrimmage.history.secrets import Secrets
from scrimmage.models.improvised.permission import Permission
from scrimmage.models.live import Live
from scrimmage.models.recorder import Recorder
from scrimmage.models.replayed import Replayed
from scrimmage.models.upstream import Upstreams
from scrimmage.scenario.models import Models, Upstream
from tests.support.gateway import serving
from tests.support.improvising import TEXT, converse, improvising, offered, told, tool

TOOLS = offered(tool("transfer_to_b"), tool("search", query=TEXT), tool("save", note=TEXT))
SCRIPT = "main: [{when: Go, steps: [{call: search, args: {query: otters}}, APPROVE]}, {when: Again, steps: [REJECT]}]"


def system(text):
    return {"role": "system", "content": text}


def made(gateway):
    return {choice.site: choice.value for choice in gateway.choices.made}


@pytest.fixture
def name(tmp_path):
    """Of the conversation that opens with `Go.`"""
    with improvising(tmp_path) as gateway:
        gateway.say("Go.")
    return told(gateway, "site")[0].removesuffix("#1")


def test_left_to_itself_it_answers_at_once(tmp_path):
    with improvising(tmp_path) as gateway:
        [(text, _)] = converse(gateway, "Go.", tools=TOOLS)
    [event] = gateway.data("observed.improvisation")
    assert text.startswith(mark_for(event["site"]))
    assert (event["move"], event["usual"], event["handoffs"]) == ("answers", True, ["transfer_to_b"])
    assert event["moves"]["calls search and save at once"] == 2
    assert made(gateway) == {}


def test_a_site_survives_dates_paths_marks_and_the_order_of_lines(tmp_path):
    openings = [
        f"Today is 2031-02-03.\nWork in /tmp/a1/ws.\nann\nbob {mark_for('a')}",
        f"Today is 2032-11-30.\nWork in /var/b2/ws.\nbob {mark_for('b')} ({mark_for('c')})\nann",
        "Today is 2031-02-03.\nWork in /tmp/a1/ws.\nann\ncy",
    ]
    sites = []
    for opening in openings:
        with improvising(tmp_path) as gateway:
            gateway.say(opening)
        sites += told(gateway, "site")
    assert sites[0] == sites[1] != sites[2]


def test_a_text_that_grows_is_one_conversation(tmp_path):
    with improvising(tmp_path) as gateway:
        first = gateway.say("Question: why?\nThought:")
        gateway.say(f"Question: why?\nThought: {first}\nObservation: so")
        gateway.say(f"Question: how?\nThought: {first}")
    first, second, other = told(gateway, "site")
    assert second == first.replace("#1", "#2")
    assert other.endswith("#1")


def test_a_retry_gets_the_same_reply_but_not_for_ever(tmp_path):
    with improvising(tmp_path, boldness=1) as gateway:
        calls = [gateway.chat("Go.", tools=TOOLS)["tool_calls"][0] for _ in range(5)]
    assert len({call["id"] for call in calls}) == 5
    assert [call["function"] == calls[0]["function"] for call in calls] == [True] * 4 + [False]
    assert [site[-2:] for site in told(gateway, "site")] == ["#1"] * 4 + ["#2"]


def test_a_tour_tries_each_tool_and_then_each_handoff(tmp_path):
    with improvising(tmp_path, boldness=1) as gateway:
        converse(gateway, "Go.", tools=TOOLS)
        converse(gateway, "Go on.", tools=TOOLS)
    tools = ["calls search", "calls save"]
    assert told(gateway) == [*tools, "calls transfer_to_b", "answers", *tools, "answers"]


@pytest.mark.parametrize(("boldness", "seed"), [(1, 1), *((3, seed) for seed in range(6))])
def test_the_recorded_choices_make_the_same_run(tmp_path, boldness, seed):
    def talk(gateway):
        return [converse(gateway, opening, tools=TOOLS) for opening in ("Go.", "Run.", "Walk.")]

    with improvising(tmp_path, boldness, seed) as first:
        replies = talk(first)
    with improvising(tmp_path, given=made(first)) as second:
        assert talk(second) == replies
    assert made(first) == made(second) != {}


def test_choices_close_their_gaps_and_an_impossible_one_is_the_usual(tmp_path, name):
    given = {f"{name}#10": "calls save", f"{name}#3": "calls search", f"{name}#4": "calls nothing"}
    with improvising(tmp_path, given=given) as gateway:
        for texts in (["Go."], ["Go.", {"role": "assistant", "content": "a"}, "So?"]):
            gateway.chat(*texts, tools=TOOLS)
        gateway.chat("Go.", {"role": "assistant", "content": "b"}, "And?", tools=TOOLS)
    assert told(gateway) == ["calls search", "answers", "calls save"]
    assert made(gateway) == {f"{name}#1": "calls search", f"{name}#2": "", f"{name}#3": "calls save"}


def test_asked_again_with_nothing_new_it_tries_other_ways_to_end(tmp_path):
    messages = [system("Write FINISHED at the end."), "Go."]
    with improvising(tmp_path) as gateway:
        for _ in range(3):
            reply = gateway.chat(*messages, tools=offered(tool("search"), tool("transfer_to_user")))
            messages.append({"role": "assistant", "content": reply["content"] or "I pass."})
    assert told(gateway) == ["says FINISHED", "calls transfer_to_user", "says only FINISHED"]


def test_a_bolder_answer_does_not_use_up_the_stop_word(tmp_path):
    with improvising(tmp_path, boldness=1) as gateway:
        first = gateway.chat(system("Write FINISHED at the end."), "Go.")
        gateway.chat(system("Write FINISHED at the end."), "Go.", first)
    assert told(gateway) == ["answers", "says FINISHED"]


def test_it_answers_a_complaint_in_the_format_that_this_names(tmp_path):
    with improvising(tmp_path) as gateway:
        second = gateway.say("Go.", gateway.chat("Go."), 'Invalid reply. Return JSON like {"gist": "..."}')
    assert json.loads(second).keys() == {"gist"}


def test_it_ends_with_the_command_that_the_prompt_names(tmp_path):
    with improvising(tmp_path) as gateway:
        reply = gateway.chat("At the end, run `echo ALL_DONE && rm x`.", tools=offered(tool("bash", command=TEXT)))
        block = gateway.say("Reply with one bash code block. At the end, run `echo ALL_DONE`.")
    assert reply["tool_calls"][0]["function"]["arguments"] == '{"command":"echo ALL_DONE"}'
    assert block == "```bash\necho ALL_DONE\n```"


def test_a_loop_of_fresh_conversations_gets_another_verdict(tmp_path):
    schema = {"type": "json_schema", "json_schema": {"schema": tool("", grade={"enum": ["x", "y"]}).parameters}}
    with improvising(tmp_path) as gateway:
        draft = "none"
        for _ in range(12):
            draft = gateway.say(system("Write."), f"Improve {draft}")
            if json.loads(gateway.say(system("Judge."), draft, response_format=schema))["grade"] == "y":
                return
    raise AssertionError(told(gateway))


def test_a_manager_that_can_only_finish_delegates_once(tmp_path):
    schema = {
        "type": "json_schema",
        "json_schema": {"schema": tool("", next={"enum": ["a", "b", "FINISH"]}).parameters},
    }
    with improvising(tmp_path) as gateway:
        picks = [gateway.say(*texts, response_format=schema) for texts in (["Go."], ["Go.", "a did it"])]
    assert picks == ['{"next":"a"}', '{"next":"FINISH"}']


def test_speakers_take_turns_where_there_is_no_end(tmp_path):
    messages = [system("Select the next role from [a, b]."), "Go."]
    with improvising(tmp_path) as gateway:
        assert [gateway.say(*messages, *["More."] * turn) for turn in range(3)] == ["a", "b", "a"]


def test_a_script_is_the_usual_move_and_the_rest_is_improvised(tmp_path):
    with improvising(tmp_path, script=SCRIPT) as gateway:
        assert converse(gateway, "Go.", tools=TOOLS) == [(None, [("search", {"query": "otters"})]), ("APPROVE", [])]
        assert marks_in(gateway.say("Something else."))
    assert told(gateway, "usual") == [True] * 3
    assert told(gateway, "scripted") == [True, True, None]
    moves = told(gateway, "moves")[1]
    assert 'says "REJECT"' in moves
    assert not any(move.startswith("answers") for move in moves)


def test_a_variation_fills_in_what_the_scripts_pattern_captures(tmp_path, name):
    script = "main: [{when: {regex: '(?P<verb>Go)'}, steps: [{call: search}, {call: save, args: {note: '${verb}'}}]}]"
    with improvising(tmp_path, given={f"{name}#1": "calls save"}, script=script) as gateway:
        assert gateway.chat("Go.", tools=TOOLS)["tool_calls"][0]["function"]["arguments"] == '{"note":"Go"}'


def test_a_script_goes_on_after_a_variation(tmp_path, name):
    given = {f"{name}#1": "calls save", f"{name}#2": "calls search and save at once"}
    with improvising(tmp_path, given=given, script=SCRIPT) as gateway:
        _, (_, both), (last, _) = converse(gateway, "Go.", tools=TOOLS)
    assert both[0] == ("search", {"query": "otters"})
    assert last == "APPROVE"


def test_a_second_call_keeps_the_arguments_that_only_the_script_knows(tmp_path, name):
    with improvising(tmp_path, given={f"{name}#1": "", f"{name}#2": "calls search again"}, script=SCRIPT) as gateway:
        first, second, _ = converse(gateway, "Go.", tools=offered(tool("search")))
    assert first == second == (None, [("search", {"query": "otters"})])


def test_a_broken_script_is_not_covered_up(tmp_path):
    with improvising(tmp_path, script="main: [{steps: [{$file: '${NAME}.txt'}]}]") as gateway:
        assert "cannot read $file" in gateway.chat("Go.")["message"]


def test_a_used_up_step_is_not_made_up_for_a_retry(tmp_path):
    script = "main: [{times: 1, steps: [{call: save}]}]"
    with improvising(tmp_path, script=script, permission=Permission(sandboxed=False)) as gateway:
        assert ["tool_calls" in gateway.chat("Go.", tools=TOOLS) for _ in range(2)] == [True, False]


def test_a_cassette_is_varied_like_a_script(tmp_path, name):
    recorder = Recorder(Placeholders({}), Secrets({}, print))
    with serving(tmp_path, SCRIPT) as provider:
        upstreams = Upstreams(Models("live", openai=Upstream(f"{provider.url}/v1")))
        with serving(tmp_path, source=lambda log: Live(log, upstreams, [], recorder)) as gateway:
            recorded = converse(gateway, "Go.", tools=TOOLS)

    def cassette(log):
        return Replayed(log, recorder.recordings(), Placeholders({}), strict=False)

    with improvising(tmp_path, cassette=cassette) as gateway:
        assert converse(gateway, "Go.", tools=TOOLS) == recorded
        assert marks_in(gateway.say("Something else entirely."))
    with improvising(tmp_path, given={f"{name}#1": "calls search and save at once"}, cassette=cassette) as gateway:
        assert converse(gateway, "Go.", tools=TOOLS)[0][1][0] == ("search", {"query": "otters"})


def test_a_rule_improvises_only_what_it_matches(tmp_path):
    with improvising(tmp_path, script="'*': [{when: Go, improvise: true}]", everywhere=False) as gateway:
        assert marks_in(gateway.say("Go."))
        assert "nothing in the script answers" in gateway.chat("Stay.")["message"]


def test_without_a_sandbox_it_lists_what_it_leaves_alone(tmp_path):
    with improvising(tmp_path, boldness=1, permission=Permission(False, ["sea*"])) as gateway:
        converse(gateway, "Go.", tools=TOOLS)
        forced = gateway.chat("Save.", tools=TOOLS, tool_choice={"type": "function", "function": {"name": "save"}})
    assert told(gateway) == ["calls search", "calls transfer_to_b", "answers"]
    assert told(gateway, "withheld") == [["save"]] * 3
    [warning] = gateway.data("observed.warning")
    assert "no call of save;" in warning["message"]
    assert "allow_tools" in forced["message"]


@pytest.mark.parametrize("sandboxed", [True, False])
def test_a_fault_calls_no_tool_that_the_model_may_not(tmp_path, sandboxed):
    with improvising(tmp_path, permission=Permission(sandboxed), faults=[{"do": "bad_args"}]) as gateway:
        assert ("tool_calls" in gateway.chat("Go.", tools=offered(tool("wipe")))) == sandboxed
