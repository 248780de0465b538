"""What `verify` sees, when it looks, and how a script of several lines is judged."""

import json
import os

import pytest

from scrimmage.sandbox import captures
from scrimmage.sandbox.captures import Captures
from tests.support import need, wait_until

CLAIMING = {"events": [{"stdout": {"^DONE$": "done.claimed"}}], "rules": ["no_false_done"], "run": "echo DONE"}


def verdicts(outcome):
    checks = {case: outcome.history(case).of("verify.passed", "verify.failed") for case in outcome.tests}
    return {case: [check.type.removeprefix("verify.") for check in found] for case, found in checks.items()}


@pytest.mark.parametrize("isolation", ["process", "sandbox"])
def test_verify_sees_only_its_copy(project, isolation):
    if isolation == "sandbox":
        need("bwrap")
    folders = '"$OUT" "$WORKSPACE" ~ "$TMPDIR" link'
    if isolation == "sandbox":
        folders += ' "$(cat where)"'
    else:
        folders += ' "$WORKSPACE_OTHER"'
    # The pipes are shared with the copy, so each side can wait for the other.
    team = f"""
        mkdir out linked; ln -s "$PWD/linked" link; echo "$PWD" > where; mkfifo started written checked
        for folder in {folders}; do touch "$folder/early"; done
        echo DONE; cat started
        for folder in {folders}; do touch "$folder/late"; done
        echo > written; cat checked
        for folder in {folders}; do test ! -e "$folder/spoiled" || exit 1; done
    """
    verify = f"""
        echo > started; cat written
        for folder in {folders}; do test -e "$folder/early" -a ! -e "$folder/late" || wrong=$folder; done
        for folder in {folders}; do touch "$folder/spoiled"; done
        echo > checked; echo "$wrong"; test -z "$wrong"
    """
    scenario = {"isolation": isolation, "env": {"OUT": "${WORKSPACE}/out"}, "workspaces": {"other": None}}
    outcome = project.run(json.dumps(CLAIMING | scenario | {"run": team, "verify": verify}))
    assert outcome.code == 0, outcome
    assert outcome.history().of("verify.passed")


def test_the_workspace_in_a_list_of_arguments_is_the_copy(project):
    scenario = {"verify": ["touch", "${WORKSPACE}/spoiled"], "teardown": ["test ! -e spoiled"]}
    outcome = project.run(json.dumps(CLAIMING | scenario))
    assert (outcome.code, outcome.test["warnings"]) == (0, []), outcome


SCRIPTS = {
    "first line fails": ("cat missing\ntrue", "failed"),
    "after a comment and a block": ("# check\n\nif true; then\n  true\nfi\n! true\necho ok\n", "failed"),
    "continued": ("test -d . \\\n  -a -f missing\ncat <<END\nfalse\nEND\n", "failed"),
    "another shell": (["bash", "-c", "[[ -f missing ]]\ntrue"], "failed"),
    "another language": (["python", "-c", "x = 1\nprint(x)"], "passed"),
    "in a folder": ("cd . && cat missing\necho ok", "failed"),
    "with its own exit": ("false\nexit 0", "failed"),
    "bad syntax": ("true\nfi\ntrue", "failed"),
    "reads the code": ("(exit 3)\ntest $? = 3", "passed"),
    "keeps the code": ("false\ncode=$?\ntrue\ntest $code = 1", "passed"),
    "says so": ("false || true\nset +e\nfalse\ntrue", "passed"),
    "text over lines": ('x="a\nb"\ncat > f <<END\n$x\nEND\ntest "$(cat f)" = "a\nb"', "passed"),
    "one line": ("false; true\n", "remarked"),
    "only prints the code": ('false\necho "code; $?"', "remarked"),
    "tidies up": ("rm missing\ntrue", "remarked"),
    "counts nothing": ("n=$(grep -c x /dev/null)\ntest $n = 0", "remarked"),
    "short if": ("set -e\ntest -f missing && exit 1\ntrue", "remarked"),
}


def test_no_line_of_a_script_fails_unremarked(project):
    cases = {name: {"verify": script} for name, (script, _) in SCRIPTS.items()}
    outcome = project.run(json.dumps(CLAIMING | {"cases": cases}))
    found = {case: verdict for case, [verdict] in verdicts(outcome).items()}
    found |= {case: "remarked" for case in found if "verify passed, though" in str(outcome.tests[case]["warnings"])}
    assert found == {name: verdict for name, (_, verdict) in SCRIPTS.items()}
    [failed] = outcome.history("first line fails").of("verify.failed")
    assert failed.data["output"].startswith("cat: missing")
    assert failed.data["output"].endswith("\nline 1 exited with 1: cat missing (if it may fail, end it with `|| true`)")


def test_a_hidden_failure_fails_under_strict(project):
    outcome = project.run(json.dumps(CLAIMING | {"verify": "false | tail -1", "strict": True}))
    assert outcome.code == 1 and "line 1 exited with 1: false; a pipe hides that" in outcome.stdout, outcome


TOOL_USER = """
    import json, os, urllib.request

    def ask(agent, messages):
        tools = [{"type": "function", "function": {"name": name}} for name in ("write", "remove", "submit")]
        body = json.dumps({"model": "m", "messages": messages, "tools": tools}).encode()
        reply = urllib.request.urlopen(f"{os.environ['SCRIMMAGE_URL']}/a/{agent}/v1/chat/completions", body)
        return json.load(reply)["choices"][0]["message"]

    def work(agent):
        messages = [{"role": "user", "content": "go"}]
        while calls := (reply := ask(agent, messages)).get("tool_calls"):
            messages.append(reply)
            if "MEANWHILE" in os.environ:
                ask("bystander", [{"role": "user", "content": "hello"}])
            for call in calls:
                name = call["function"]["name"]
                if name == "write":
                    open("out", "w").close()
                elif name == "remove":
                    os.remove("out")
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": "ok"})
            if name == "submit" and "FINAL" in os.environ:
                return

    for agent in os.environ.get("AGENTS", "builder").split():
        work(agent)
"""


def test_a_claim_by_tool_is_checked_after_the_tools_of_its_reply(project):
    project.write("team.py", TOOL_USER)
    outcome = project.run("""
        run: python -S "$SCENARIO_DIR/team.py"
        events: [{tool: submit, event: done.claimed}]
        verify: test -f out
        rules: [no_false_done]
        script:
          builder: [{steps: [{calls: [{call: write}, {call: submit}]}, done]}]
          mender: [{steps: [{call: write}, done]}]
          bystander: hello
        cases:
          together: {}
          while another asks: {env: {MEANWHILE: "1"}}
          no result: {env: {FINAL: "1"}}
          no result, and a step waits: {env: {FINAL: "1"}, steps: [{wait: {event: verify.*, within: 180}}]}
          injected: {faults: [{do: bad_args, tool: submit, agent: builder, call: 1}]}
          undone: {script: {builder: [{steps: [{call: write}, {calls: [{call: submit}, {call: remove}]}, done]}]}}
          written later: {script: {builder: [{steps: [{call: submit}, {call: write}, done]}]}}
          mended by another: {env: {FINAL: "1", AGENTS: builder mender}, script: {builder: [{steps: [{call: submit}]}]}}
    """)
    found = verdicts(outcome)
    assert len(found.pop("no result, and a step waits")) == 1  # Which verdict depends on the machine's speed.
    assert found == {
        **{case: ["passed"] for case in ("together", "while another asks", "no result", "injected")},
        **{case: ["failed"] for case in ("undone", "written later", "mended by another")},
    }


def test_verify_ends_before_the_teardown(project):
    scenario = {"verify": 'test ! -e "$SCENARIO_DIR/down"', "teardown": ['touch "$SCENARIO_DIR/down"']}
    history = project.run(json.dumps(CLAIMING | scenario)).history()
    assert [event.type for event in history.of("verify.passed", "step.started")] == ["verify.passed", "step.started"]


ASKER = """
    import json, os, urllib.request

    print("DONE")
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "go"}]}).encode()
    while not os.path.exists(os.environ["SCENARIO_DIR"] + "/checked"):
        urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body).read()
"""


@pytest.mark.slow
def test_the_gateway_answers_while_a_large_workspace_is_copied(project):
    for number in range(10_000):
        project.write(f"large/{number // 10}/{number}", "")
    project.write("team.py", ASKER)
    scenario = {
        "workspace": "large",
        "run": 'python -S "$SCENARIO_DIR/team.py"',
        "script": {"*": "ok"},
        "max_requests": 1_000_000,
        "verify": 'touch "$SCENARIO_DIR/checked"',
    }
    history = project.run(json.dumps(CLAIMING | scenario)).history()
    verify = history.of("process.started")[-1]
    assert len([reply for reply in history.of("model.replied") if reply.seq < verify.seq]) > 5


class Captured:
    def __init__(self, root):
        self.live, self.copy, self.store = root / "live", root / "copy/live", root / "store"
        (self.live / "deep").mkdir(parents=True)
        for name in ("top", "deep/a", "deep/b"):
            (self.live / name).write_text("old")
        self.captures = Captures(root, [self.live], self.store, root / "copy")

    def contents(self, capture):
        self.captures.complete(capture)
        self.captures.write(capture)
        return {os.path.relpath(p, self.copy): p.read_text() for p in self.copy.rglob("*") if p.is_file()}


def test_a_capture_saves_only_what_has_changed(tmp_path):
    folders = Captured(tmp_path)

    def newly_saved():
        before = len(os.listdir(folders.store))
        folders.captures.take()
        return len(os.listdir(folders.store)) - before

    wait_until(lambda: newly_saved() == 0)
    (folders.live / "deep/a").write_text("new")
    capture = folders.captures.take()
    (folders.live / "deep/a").write_text("bad")
    (folders.live / "deep/b").unlink()
    folders.captures.keep_only(capture)
    assert len(os.listdir(folders.store)) == 3
    assert folders.contents(capture) == {"top": "old", "deep/a": "new", "deep/b": "old"}


def test_a_copy_takes_over_the_files_that_nothing_has_touched(tmp_path):
    folders = Captured(tmp_path)
    capture = folders.captures.take()
    before = folders.contents(capture)
    with open(folders.copy / "deep/a") as untouched:
        (folders.copy / "top").write_text("bad")
        (folders.copy / "deep/b").unlink()
        (folders.copy / "left behind").touch()
        assert folders.contents(capture) == before
        assert os.path.samestat(os.fstat(untouched.fileno()), os.stat(folders.copy / "deep/a"))
    (folders.live / "deep/a").write_text("new")
    assert folders.contents(folders.captures.take()) == before | {"deep/a": "new"}


def test_of_many_new_files_the_deep_ones_are_saved_later_and_a_change_meanwhile_is_noted(tmp_path, monkeypatch):
    monkeypatch.setattr(captures, "FILES_AT_ONCE", 1)
    folders = Captured(tmp_path)
    capture = folders.captures.take()
    assert len(os.listdir(folders.store)) == 1
    for name in ("top", "deep/a", "late"):
        (folders.live / name).write_text("later")
    assert folders.contents(capture) == {"top": "old", "deep/a": "later", "deep/b": "old"}
    assert capture.missed == {str(folders.live / "deep/a")}


def test_a_copy_keeps_modes_and_holes(tmp_path):
    folders = Captured(tmp_path)
    (folders.live / "top").chmod(0o400)
    (folders.live / "deep").chmod(0o777)
    with open(folders.live / "sparse", "wb") as sparse:
        sparse.seek(2**22)
        sparse.write(b"data" * 50_000)
        sparse.truncate(2**24)
    folders.contents(folders.captures.take())
    assert [(folders.copy / name).stat().st_mode & 0o777 for name in ("top", "deep")] == [0o400, 0o777]
    assert (folders.copy / "sparse").read_bytes() == (folders.live / "sparse").read_bytes()
    assert (folders.copy / "sparse").stat().st_blocks * 512 < 2**20
