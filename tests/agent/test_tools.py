"""The workspace's tools, skills, and the context budget."""

import os
import subprocess
import sys

import pytest

from scrimmage.agent import AgentError, Budget, Tool, ToolError, skill_tools, workspace_tools
from tests.support import need
from tests.support.chat_server import calls


def by_name(tools):
    return {tool.name: lambda run=tool.run, **args: run(args) for tool in tools}


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "outside.txt").write_text("private")
    return tmp_path / "work"


@pytest.fixture
def tools(work):
    return by_name(workspace_tools(work))


def test_files_are_written_and_read(tools, work):
    tools["write_file"](path="a/b.txt", content="héllo\r\nworld")
    assert (work / "a/b.txt").read_bytes() == "héllo\r\nworld".encode()
    assert tools["read_file"](path=str(work / "a/b.txt"), offset=1, limit=4) == "éllo"
    (work / "wide.txt").write_text("wide", encoding="utf-16")
    assert tools["read_file"](path="wide.txt") == "wide"


@pytest.mark.parametrize("tool", ["read_file", "write_file"])
@pytest.mark.parametrize("path", ["../outside.txt", "{parent}/outside.txt", "link", "up/outside.txt", "../work2/x"])
def test_no_path_leaves_the_workspace(tools, work, tool, path):
    (work / "link").symlink_to("../outside.txt")
    (work / "up").symlink_to("..")
    with pytest.raises(ToolError, match="outside"):
        tools[tool](path=path.format(parent=work.parent), content="changed")
    assert (work.parent / "outside.txt").read_text() == "private"


@pytest.mark.parametrize(("path", "message"), [("no", "No such file"), (".", "not a file"), ("pipe", "not a file")])
def test_what_cannot_be_read_is_told(tools, work, path, message):
    os.mkfifo(work / "pipe")
    with pytest.raises(ToolError, match=message):
        tools["read_file"](path=path)


def test_the_shell_writes_in_the_workspace_and_nowhere_else(tools, work, monkeypatch):
    need("bwrap")
    monkeypatch.setenv("OPENAI_API_KEY", "the model's key")
    assert tools["shell"](command='echo in > here; echo "key=$OPENAI_API_KEY" | tee "$TMPDIR/x" >&2') == "key=\n"
    assert (work / "here").read_text() == "in\n"
    with pytest.raises(ToolError, match="Read-only"):
        tools["shell"](command="echo changed > ../outside.txt")
    assert (work.parent / "outside.txt").read_text() == "private"


def test_without_bubblewrap_the_shell_says_that_it_is_not_confined(work):
    code = "from scrimmage.agent import *; print(workspace_tools('.')[2].run({'command': 'echo ran'}))"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=work, env={"PATH": str(work)}, capture_output=True, text=True
    )
    assert done.stdout.strip() == "ran"
    assert "can write outside the workspace" in done.stderr


@pytest.mark.filterwarnings("ignore:bubblewrap")
def test_a_command_that_fails_or_hangs_is_an_error(tools):
    with pytest.raises(ToolError, match="exit code 3\noops"):
        tools["shell"](command="echo oops; exit 3")
    with pytest.raises(ToolError, match=r"killed after 0\.05 s"):
        tools["shell"](command="sleep 600", timeout=0.05)


def write_skill(folder, text, encoding="utf-8", name="SKILL.md"):
    folder.mkdir(parents=True)
    (folder / name).write_bytes(text.encode(encoding))


def test_skills_are_listed_viewed_and_read(work):
    write_skill(work / "a", "---\nname: pdf\ndescription: no\n---\nSee notes.md\n---\nMore")
    write_skill(work / "more/b", "\r\n---\r\ndescription: >-\r\n  two\r\n  lines\r\n---\r\nB", "utf-16", "skill.md")
    (work / "a/notes.md").write_text("the notes")
    skills = by_name(skill_tools(work))
    assert skills["list_skills"]() == {"pdf": "no", "b": "two lines"}
    assert skills["view_skill"](name="pdf") == "See notes.md\n---\nMore"
    assert skills["read_skill_file"](name="pdf", path="notes.md") == "the notes"
    with pytest.raises(ToolError, match="outside"):
        skills["read_skill_file"](name="pdf", path="../more/b/skill.md")
    with pytest.raises(ToolError, match="there are pdf, b"):
        skills["view_skill"](name="doc")


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([], "holds no SKILL.md"),
        (["just text"], "must start with front matter"),
        (["---\n[a\n---\n"], "cannot be read"),
        (["---\nname: x\ndescription: d\n---\n"] * 2, "two skills are called x"),
    ],
)
def test_a_bad_skill_is_named(work, texts, message):
    for number, text in enumerate(texts):
        write_skill(work / str(number), text)
    with pytest.raises(AgentError, match=message):
        skill_tools(work)


@pytest.fixture
def told():
    return []


@pytest.fixture
def budgeted(make, work, told):
    def budgeted(*tools, **budget):
        return make(tools=tools, budget=Budget(**budget, folder=work), on_event=lambda *event: told.append(event))

    return budgeted


def size(request):
    return sum(len(message["content"] or "") for message in request["messages"])


def test_large_output_moves_to_a_file_that_the_model_can_read(budgeted, model, tools, told):
    output = "".join(f"line {number}\n" for number in range(1000))
    model.replies = [calls(("dump", {}))]
    reply = budgeted(Tool("dump", lambda args: output), tool_output_chars=500).send("go")
    [(type, data)] = told
    assert (type, data["chars"], reply.tool_calls[0].result) == ("context.externalized", len(output), output)
    shown = model.seen[-1][1]
    assert shown.startswith("line 0\n") and data["path"] in shown and len(shown) <= 500
    assert tools["read_file"](path=data["path"]) == output


def test_old_turns_are_compressed_and_the_context_stays_within_its_budget(budgeted, model, told):
    agent = budgeted(context_tokens=1000)
    for turn in range(40):
        agent.send(f"question {turn} " + "x" * 600)
    assert max(map(size, model.requests)) <= 4000
    assert len(told) >= 5
    assert all(type == "context.compressed" and data["tokens_after"] < data["tokens_before"] for type, data in told)
    (role, summary), (_, oldest_kept) = model.seen[:2]
    assert role == "system" and f"question {int(oldest_kept.split()[1]) - 1} " in summary
    assert len(agent.history) == 80


def test_one_long_turn_keeps_its_steps_and_sheds_their_output(budgeted, model, told):
    model.replies = [calls(("dump", {"n": number})) for number in range(5)]
    budgeted(Tool("dump", lambda args: str(args["n"]) * 2000), context_tokens=1000).send("go")
    assert max(map(size, model.requests)) <= 4000
    assert [role for role, _ in model.seen] == ["user", *["assistant", "tool"] * 5]
    assert (model.seen[-1][1], {type for type, _ in told}) == ("4" * 2000, {"context.externalized"})


def test_a_call_that_awaits_approval_is_not_compressed_away(budgeted, model):
    model.replies = [calls(("pay", {}))]
    agent = budgeted(Tool("pay", lambda args: "paid", approval=True), context_tokens=100)
    for _ in range(4):
        agent.send("x" * 300)
    agent.approve("1")
    assert agent.export()["summarised"] == 0


def test_output_that_cannot_be_moved_is_kept(budgeted, model, work, told):
    (work / ".scrimmage").write_text("a file where the folder would be")
    model.replies = [calls(("dump", {}))]
    budgeted(Tool("dump", lambda args: "x" * 900), tool_output_chars=500).send("go")
    assert (model.seen[-1][1], told[0][0]) == ("x" * 900, "observed.warning")
