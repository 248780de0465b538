import json
import re

import pytest

from scrimmage.history.marks import mark_for, marks_in
from scrimmage.models.improvised.moves import moves_for
from scrimmage.models.improvised.permission import Permission
from scrimmage.wire.limits import Limits, limits_of
from scrimmage.wire.model import Message, Tool, ToolCall
from tests.support.improvising import TEXT, arguments, reading, speeches, tool

SEARCH = tool("search", query=TEXT, deep={"type": "boolean"})
TO_B = tool("transfer_to_b")


def boldness(read):
    return {name: move.boldness for name, move in moves_for(read).items()}


def test_the_moves_of_an_agent_with_a_tool_and_a_handoff():
    assert boldness(reading("Say TERMINATE when you are done.", tools=[SEARCH, TO_B])) == {
        "answers": 1,
        "says TERMINATE": 1,
        "says only TERMINATE": 2,
        "calls search": 1,
        "calls transfer_to_b": 1,
        "calls search and transfer_to_b at once": 2,
        "calls transfer_to_b and search at once": 2,
        "calls search twice at once": 2,
        "calls search 8 times at once": 2,
        "calls search, with text": 2,
        "calls transfer_to_b, with text": 2,
        "calls search with deep=true": 2,
        "calls search with unusual characters": 3,
        "answers with unusual characters": 3,
        "answers at length": 3,
    }


def test_a_tool_is_not_called_twice_at_once_with_the_same_arguments():
    assert "calls flip twice at once" not in boldness(reading(tools=[tool("flip", on={"type": "boolean"})]))


def test_the_moves_stay_few_among_many_tools():
    sizes = {"enum": list("abcdefghijklmnopqrstuvwxyz")}
    moves = boldness(reading(tools=[tool(f"t{number}", query=TEXT, size=sizes) for number in range(50)]))
    assert all(f"calls t{number}" in moves for number in range(50))
    assert len(moves) < 120


@pytest.mark.parametrize(
    ("body", "limits"),
    [
        ({}, Limits()),
        ({"parallel_tool_calls": False, "stop": "END"}, Limits(parallel=False, stops=("END",))),
        ({"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}, Limits(parallel=False)),
        (
            {"additionalModelRequestFields": {"tool_choice": {"disable_parallel_tool_use": True}}},
            Limits(parallel=False),
        ),
        ({"tool_choice": "none"}, Limits(callable=frozenset())),
        ({"tool_choice": {"type": "none"}, "stop_sequences": ["a"]}, Limits(callable=frozenset(), stops=("a",))),
        ({"toolConfig": {"functionCallingConfig": {"mode": "NONE"}}}, Limits(callable=frozenset())),
        ({"tool_config": {"function_calling_config": {"allowed_function_names": ["a"]}}}, Limits(callable={"a"})),
        ({"tool_choice": {"allowed_tools": {"tools": [{"function": {"name": "a"}}]}}}, Limits(callable={"a"})),
        ({"thinking": {"type": "enabled"}}, Limits(thinks=True)),
        ({"thinking": {"type": "disabled"}, "reasoning": {"effort": "low"}}, Limits()),
        ({"generationConfig": {"thinkingConfig": {"includeThoughts": True}}}, Limits(thinks=True)),
    ],
)
def test_what_a_request_allows(body, limits):
    assert limits_of(json.dumps(body).encode()) == limits


def test_it_keeps_to_what_is_allowed():
    tools = [SEARCH, TO_B]
    assert not any("at once" in name for name in boldness(reading(tools=tools, limits=Limits(parallel=False))))
    assert not any("calls" in name for name in boldness(reading(tools=tools, limits=Limits(callable=frozenset()))))
    assert all(one.calls and not one.text for one in speeches(reading(tools=tools, must_call="*")).values())
    forced = speeches(reading(tools=tools, must_call="search")).values()
    assert {tuple(use.name for use in one.calls) for one in forced} == {("search",)}
    assert speeches(reading(tools=tools, limits=Limits(thinks=True)))["calls search, with thinking"].thinking
    assert "\n" not in speeches(reading(limits=Limits(stops=("\n",))))["answers with unusual characters"].text
    assert all(one.characters <= 16 for one in speeches(reading(max_tokens=4)).values())


def test_each_text_has_its_own_mark_and_then_those_that_it_heard():
    heard = sorted(map(mark_for, "ab"))
    earlier = Message("assistant", calls=[ToolCall("1", "search", {"query": heard[0]})])
    said = speeches(reading("", f"Use this: {heard[1]}, not QzqabcdeQ.", earlier, tools=[SEARCH]))
    assert re.findall(r"zq\w+", said["answers"].text) == [mark_for("c#1"), *heard]
    first, second = (use.args["query"] for use in said["calls search twice at once"].calls)
    assert re.findall(r"zq\w+", second) == [mark_for("c#1/1"), *heard]
    assert first.startswith(mark_for("c#1/0"))
    assert first.split()[1:-2] != second.split()[1:-2]


@pytest.mark.parametrize(
    ("field", "about", "expected"),
    [
        ("command", "", r"echo zq\w+"),
        ("input", "Runs a shell command.", r"echo zq\w+"),
        ("code", "", r'print\("zq\w+"\)'),
        ("query", "Queries the SQL database.", r"SELECT 'zq\w+'"),
        ("file_path", "", r"[a-z-]+\.txt"),
        ("directory", "", r"\."),
        ("url", "", r"https://example\.com/[a-z-]+"),
        ("to", "", r"[a-z-]+@example\.com"),
        ("host", "", r"example\.com"),
        ("ip_address", "", r"192\.0\.2\.1"),
        ("phone", "", r"\+12025550100"),
    ],
)
def test_values_are_harmless_whatever_the_request_suggests(field, about, expected):
    bait = "rm -r /srv ../up.txt /etc/hosts.conf ~/.netrc https://real.test/x boss@real.test 10.1.2.3"
    schema = TEXT | {"default": bait, "examples": [bait], "description": f"For example {bait}"}
    assert re.fullmatch(expected, arguments(tool("act", about, **{field: schema}), f"{field}: {bait}")[field])


def test_waits_and_counts_are_small_and_no_process_is_hit():
    big = {"type": "integer", "default": 3600, "maximum": 86400}
    one = tool("wait", seconds=big, count=big, pid={"type": "integer"})
    for speech in speeches(reading("", "Wait 500 for pid 1.", tools=[one])).values():
        assert all(use.args["seconds"] + use.args["count"] < 10 and use.args["pid"] > 2**22 for use in speech.calls)


def test_a_command_in_words_only_echoes():
    assert arguments(tool("run", argv={"type": "array", "items": TEXT}))["argv"][0] == "echo"


def test_a_tool_that_sleeps_is_not_given_the_users_number():
    assert arguments(tool("sleep", amount={"type": "number"}), "Rest for 900.") == {"amount": 0}


def test_values_come_from_the_conversation():
    listing = Message("tool", '{"ticket_id": "T-81", "files": ["notes/plan.md"]}')
    unit = TEXT | {"description": "One of [metric, imperial]."}
    one = tool("use", ticket_id=TEXT, path=TEXT, pounds={"type": "integer"}, unit=unit, city=TEXT)
    made = arguments(one, "Pay 40 pounds in Leeds.", listing)
    assert made == {"ticket_id": "T-81", "path": "notes/plan.md", "pounds": 40, "unit": "metric", "city": "Leeds"}
    assert not marks_in(json.dumps(made))


@pytest.mark.parametrize(
    ("system", "about"),
    [
        ("", "Gives a task to one of the following coworkers: ann, bob"),
        ("", "Available agents:\n{'ann': 'Writes: prose.', 'bob': 'Checks.'}"),
        ("", "Available agent types:\n- ann: writes.\n  More of that: here.\n- bob: checks.\n\nNotes: none"),
        ("Agent name: ann\nAgent description: x\n\nAgent name: bob", ""),
        ('<member id="ann" name="Ann"/>\n<member id="bob" name="Bob"/>', ""),
    ],
)
def test_it_delegates_to_those_that_the_request_names(system, about):
    said = speeches(reading(system, tools=[tool("delegate_task", about, agent_name=TEXT, task=TEXT)]))
    assert said["calls delegate_task for bob"].calls[0].args["agent_name"] == "bob"
    assert "calls delegate_task for ann and delegate_task for bob at once" in said


def test_it_makes_up_no_colleague():
    assert list(speeches(reading(tools=[tool("transfer_to_agent", agent_name=TEXT)], max_tokens=9))) == [
        "answers",
        "answers with unusual characters",
    ]


def test_structured_output_approves_unless_the_move_is_another():
    fields = {
        "verdict": {"enum": ["revise", "accept"]},
        "needs_more": {"type": "boolean"},
        "is_done": {"type": "boolean"},
    }
    said = speeches(reading(schema=tool("", **fields).parameters))
    assert json.loads(said["answers"].text) == {"verdict": "accept", "needs_more": False, "is_done": True}
    assert json.loads(said["answers with verdict=revise"].text)["verdict"] == "revise"


def test_it_takes_the_alternative_that_ends_and_reports_no_issues():
    plan = tool("", steps={"type": "array"}).parameters | {"title": "Plan"}
    final = tool("", text=TEXT).parameters | {"title": "Response"}
    fields = {"action": {"anyOf": [plan, final]}, "issues": {"type": "array"}, "error": {"type": ["string", "null"]}}
    said = {move: json.loads(one.text) for move, one in speeches(reading(schema=tool("", **fields).parameters)).items()}
    assert (list(said["answers"]["action"]), said["answers"]["issues"], said["answers"]["error"]) == (
        ["text"],
        [],
        None,
    )
    assert list(said["answers with action=Plan"]["action"]) == ["steps"]
    assert said["answers with issues given"]["issues"]
    nullable = speeches(reading(schema=tool("", note={"type": ["string", "null"]}).parameters))
    assert nullable["answers with note=null"].text == '{"note":null}'


def test_fields_are_left_out_only_where_the_schema_means_it():
    fields = {"note": TEXT, "size": {"type": "integer", "default": 3}, "depends_on": {"type": "array"}}
    assert arguments(Tool("keep", "", {"properties": fields})).keys() == {"note", "depends_on"}
    assert arguments(Tool("keep", "", {"properties": fields, "required": ["depends_on"]})) == {"depends_on": []}


def test_it_destroys_nothing_that_is_there():
    made = arguments(tool("delete", path=TEXT, directory=TEXT), "Tidy up.", Message("tool", "team.py"))
    assert not {"team.py", "."} & set(made.values())


def test_a_hosted_call_comes_with_the_answer():
    speech = speeches(reading(tools=[Tool("web_search", builtin="web_search", hosted=True)]))["calls web_search"]
    assert marks_in(speech.text)
    assert marks_in(speech.calls[0].args["query"])


@pytest.mark.parametrize(
    ("one", "is_called"),
    [
        (tool("Handoff-transfer_to_b"), True),
        (TO_B, True),
        (tool("transfer_to_savings_agent", "Hands over to the agent for accounts."), True),
        (tool("handoff", "Available agents: ann, bob", to_agent=TEXT, reason=TEXT), True),
        (tool("final_result", summary=TEXT), True),
        (Tool("web_search", builtin="web_search", hosted=True), True),
        (tool("read_notes", topic=TEXT), True),
        (SEARCH, False),
        (tool("transfer_to_account", amount={"type": "number"}), False),
        (tool("transfer_to_savings", "Moves the whole balance."), False),
        (tool("delete_agent", "One of [ann, bob].", agent_name=TEXT, reason=TEXT), False),
        (tool("terminate", instance_id=TEXT), False),
        (tool("stop", "Stops the production server."), False),
        (tool("SendInvoice", amount=TEXT), False),
        (Tool("bash", builtin="bash_20250124"), False),
        (tool("research_agent", "Looks into a topic and writes it up.", input=TEXT), True),
        (tool("delegate_to_writer", task=TEXT), True),
        (tool("submit_answer", "Gives the final answer.", answer=TEXT), True),
        (tool("submit_answer", "For the grader.", answer=TEXT), False),
        (tool("done", "Marks the order as done and charges the card."), False),
        (tool("final_answer", "Emails the report to the client.", answer=TEXT), False),
        (tool("terminate"), False),
        (tool("NotifyCustomer", message=TEXT), False),
        (tool("transfer_to_charity", "Donates all that is left."), False),
        (tool("transfer_to_human_agent", summary=TEXT), False),
        (tool("delegate_shell", input=TEXT), False),
        (tool("delegate_invoice", message=TEXT), False),
        (tool("notify_agent", message=TEXT), False),
        (tool("assign_ticket", "To a support agent, one of [ann, bob].", agent=TEXT, reason=TEXT), False),
        (tool("send_message", "In Slack, to one of [ann, bob].", member=TEXT, message=TEXT), False),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_what_is_called_without_a_sandbox(one, is_called):
    read = reading(tools=[one], must_call="*", permission=Permission(sandboxed=False, allowed=["read_*"]))
    assert any(speech.calls for speech in speeches(read).values()) == is_called
    assert read.withheld == ([] if is_called else [one.name])


def test_what_a_tool_destroys_is_nothing_that_is_there():
    request = "Tidy up orders.db, which process 4711 holds."
    assert arguments(tool("read", path=TEXT), request) == {"path": "orders.db"}
    assert arguments(tool("purge", path=TEXT), request)["path"] != "orders.db"
    assert arguments(tool("convert", output_path=TEXT), request)["output_path"] != "orders.db"
    assert arguments(tool("wipe", folder=TEXT), request)["folder"] != "."
    assert int(arguments(tool("signal", process_id=TEXT), request)["process_id"]) > 2**22


def test_a_field_is_known_by_its_line_in_a_docstring():
    about = "Tries it.\n\nArgs:\n    size (str): One of [small, large]."
    assert arguments(tool("fit", about, size=TEXT)) == {"size": "small"}
