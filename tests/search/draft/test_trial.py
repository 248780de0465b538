"""`scrimmage init -- COMMAND`."""

import yaml

TEAM = """
    import json, os, urllib.request

    def ask(system, messages, tools=(), **more):
        tools = [{"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": args}}}
                 for name, args in tools]
        body = {"model": "gpt-4o", "messages": [{"role": "system", "content": system}, *messages], "tools": tools}
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        return json.load(urllib.request.urlopen(url, json.dumps(body | more).encode()))["choices"][0]["message"]

    def log(kind, **fields):
        print(json.dumps({"kind": kind, **fields}), file=open("audit.log", "a"), flush=True)

    shape = {"type": "object", "properties": {"jobs": {"type": "array", "items": {"type": "string"}}}}
    plan = ask("Acme bot.\\nBreak work down: # carefully", [{"role": "user", "content": "plan"}],
               response_format={"type": "json_schema", "json_schema": {"name": "plan", "schema": shape}})
    for job in json.loads(plan["content"])["jobs"]:
        log("job_started", worker="coder", job_id=job)
        messages = [{"role": "user", "content": f"do {job}"}]
        tools = [("delete_all", {"path": {"type": "string"}}), ("transfer_to_critic", {})]
        reply = ask("Acme bot.\\nYou are the coder.", messages, tools)
        [call] = reply["tool_calls"]
        assert call["function"]["name"] == "transfer_to_critic"
        log("job_submitted", worker="coder", job_id=job)
        messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": "over to you"}]
        assert ask("Acme bot.\\nJudge it. Say APPROVE if it is good.", messages)["content"] == "APPROVE"
        log("job_approved", worker="critic", job_id=job)
    log("lunch")
"""


def test_init_drafts_a_passing_scenario_from_one_run(project):
    project.write("team.py", TEAM)
    outcome = project.scrimmage("init", "--file", "tests/team.yaml", "--", "python", "team.py")
    assert "saw 3 agents: agent-1, coder and critic" in outcome.stdout, outcome
    text = (project.path / "tests/team.yaml").read_text()
    draft = yaml.safe_load(text)
    assert draft["agents"]["critic"] == {"match": "Judge it"}
    assert '{"call": "delete_all", "args": {"path": "example"}}' in text
    assert draft["events"][0]["fields"] == {"agent": "worker", "task": "job_id"}
    assert "reviewer_is_not_author" in draft["rules"] and "own names: lunch" in text
    assert not (project.path / "audit.log").exists()
    run = project.run(project.path / "tests/team.yaml")
    assert run.code == 0, run


def test_init_says_when_the_program_did_not_get_far(project):
    missing = project.scrimmage("init", "--", "no-such-program")
    assert missing.code == 2 and "cannot start no-such-program" in missing.stderr
    assert not (project.path / "team.yaml").exists()
    crashed = project.scrimmage("init", "--", "echo 'no module named x' >&2; exit 1")
    assert "did not carry the program to its end" in crashed.stdout and "no module named x" in crashed.stdout
