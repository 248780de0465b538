"""With a live model or its recording, the provider decides."""

import json

from tests.support.gateway import provider

TEAM = """
    import json, os, urllib.error, urllib.request

    messages = [{"role": "user", "content": "go"}, {"role": "tool", "tool_call_id": "a", "content": "stray"}]
    body = json.dumps({"model": "gpt-4o", "messages": messages}).encode()
    try:
        print(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body).status)
    except urllib.error.HTTPError as error:
        print(error.code)
"""
ANSWER = {"choices": [{"message": {"content": "ok"}}], "usage": {"prompt_tokens": 1, "completion_tokens": 1}}


def recorded_then_replayed(project, status, body):
    project.write("team.py", TEAM)
    with provider(lambda request: (status, {"content-type": "application/json"}, json.dumps(body).encode())) as real:
        scenario = f"""
            run: python "$SCENARIO_DIR/team.py"
            models: {{openai: "{real.url}", cassette: tape.json}}
            expected: {{stdout: "{status}"}}
        """
        live = project.run(scenario, "--models", "record").test
    # A run with no reply writes no cassette of its own accord.
    (project.path / "tape.json").write_bytes((project.path / live["dir"] / "cassette.json").read_bytes())
    return live, project.run(scenario, "--models", "replay").test


def test_what_the_provider_answers_is_not_refused(project):
    live, replayed = recorded_then_replayed(project, 200, ANSWER)
    assert (live["status"], live["warnings"]) == ("PASS", [])
    assert replayed["status"] == "PASS"
    assert "(result_without_call)" in replayed["warnings"][0]


def test_what_the_provider_refuses_is_explained_in_its_words(project):
    for test in recorded_then_replayed(project, 400, {"error": {"message": "the real words"}}):
        [failure] = test["failures"]
        assert failure["check"] == "provider_accepts"
        assert (
            "400: the real words\n  messages[0] user: 'go'\n  messages[1] tool: the result of a" in failure["message"]
        )
